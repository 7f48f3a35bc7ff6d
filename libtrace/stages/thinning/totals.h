/* Each name's exact count and time, which a thinned trace keeps as a top-level value. */
#ifndef LIBTRACE_STAGES_THINNING_TOTALS_H
#define LIBTRACE_STAGES_THINNING_TOTALS_H

#include "libtrace/stages/thinning/survey.h"

/* Adds that value to the batch. The names with the most time take up to `room` bytes, and the
 * others are added up. Failures mark the batch. */
void totals_add_piece(const struct row_survey *survey, uint64_t exact_from, uint64_t room,
                      tbt_batch *batch);

#endif
