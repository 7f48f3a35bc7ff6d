/* Shares a number of rows out among spans, counters, instants and async chains, and gives the
 * verdicts. */
#ifndef LIBTRACE_STAGES_THINNING_PLAN_H
#define LIBTRACE_STAGES_THINNING_PLAN_H

#include "libtrace/stages/thinning/grid.h"

/* `quota` is for the rows that are not exempt. Unless `is_strict`, the number kept only rises and
 * falls with it, which saves some passes. */
TBT_MUST_CHECK tbt_status plan_verdicts(struct row_survey *survey, uint64_t quota, bool is_strict,
                                        struct notes *verdicts, struct grid_result *result);

#endif
