/* The stages that thin each event to a number of samples a second. */
#ifndef LIBTRACE_STAGES_DOWNSAMPLE_RATE_H
#define LIBTRACE_STAGES_DOWNSAMPLE_RATE_H

#include "libtrace/pipeline/reader.h"

/* Needs a bound stream. `tally` is what the input's index says, or has no runs. If it has exactly
 * one, its totals spare the stage from holding the stream back to count it. */
TBT_MUST_CHECK tbt_status stage_downsample_to_rate(tbt_reader **reader, double per_second,
                                                   const struct tally *tally);

#endif
