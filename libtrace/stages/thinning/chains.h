/* Ranks the rows that are no spans or counters. An instant ranks by how rare its name is, an async
 * chain by its length, and a flow as the lowest of the spans that it joins. */
#ifndef LIBTRACE_STAGES_THINNING_CHAINS_H
#define LIBTRACE_STAGES_THINNING_CHAINS_H

#include "libtrace/stages/thinning/survey.h"

/* Fills the survey's ranked rows. Call it once, after survey_finish. */
TBT_MUST_CHECK tbt_status chains_rank(struct row_survey *survey);

/* Keeps the rows from a rank on, and counts them. `verdicts` may be NULL. */
uint64_t chains_keep(struct ranked_rows *rows, double least_rank, struct notes *verdicts);

#endif
