/* The stage for a job that finishes some outputs before its input ends, and needs one unit in all
 * of them: see model/weighing.h. It holds the stream back until all of it has been weighed. A live
 * input cannot wait for that, so there the samples before the first stall decide. */
#ifndef LIBTRACE_STAGES_WEIGH_H
#define LIBTRACE_STAGES_WEIGH_H

#include "libtrace/pipeline/format.h"

/* Adds nothing where the format, or TBT_OPTION_VALUES, leaves no choice. */
TBT_MUST_CHECK tbt_status stage_weigh(tbt_reader **reader, const tbt_format *format);

#endif
