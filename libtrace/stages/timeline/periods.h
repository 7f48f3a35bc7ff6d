/* The stage that cuts a timeline into periods of one length, counted from its first row, so that no
 * span reaches from one into the next. It takes a stream in time order. Samples pass as they are.
 */
#ifndef LIBTRACE_STAGES_TIMELINE_PERIODS_H
#define LIBTRACE_STAGES_TIMELINE_PERIODS_H

#include "libtrace/pipeline/reader.h"

/* States without a time are not restated. `room` is that of cutter.h. */
TBT_MUST_CHECK tbt_status stage_cut_periods(tbt_reader **reader, uint64_t length, uint64_t room);

#endif
