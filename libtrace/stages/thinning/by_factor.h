/* The stage that thins a timeline by a factor, or to a rate. It needs a bound stream. Samples pass
 * as they are, and are not held back before a timeline shows. */
#ifndef LIBTRACE_STAGES_THINNING_BY_FACTOR_H
#define LIBTRACE_STAGES_THINNING_BY_FACTOR_H

#include "libtrace/pipeline/reader.h"

/* One of `factor` and `per_second` is 0. */
TBT_MUST_CHECK tbt_status stage_thin_timeline(tbt_reader **reader, double factor,
                                              double per_second);

#endif
