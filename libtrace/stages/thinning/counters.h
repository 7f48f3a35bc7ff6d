/* Thins each series of a counter to the lowest, the highest and the last value of each cell. */
#ifndef LIBTRACE_STAGES_THINNING_COUNTERS_H
#define LIBTRACE_STAGES_THINNING_COUNTERS_H

#include "libtrace/stages/thinning/survey.h"

/* Keeps about `quota` rows, but at least one cell of each series. Gives about how many. */
uint64_t counters_keep(struct row_survey *survey, uint64_t quota, struct notes *verdicts);

#endif
