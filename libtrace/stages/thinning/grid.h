/* Thins the spans on threads. Long ones stay as they are. The time between them is cut into cells,
 * and in each cell the short spans that cover one tick stay, widened to stand for the others.
 * doc/accuracy.md describes the method. */
#ifndef LIBTRACE_STAGES_THINNING_GRID_H
#define LIBTRACE_STAGES_THINNING_GRID_H

#include "libtrace/stages/thinning/survey.h"

struct grid_result {
    uint64_t rows;
    uint64_t widened;    /* spans, as is the next */
    uint64_t trimmed;    /* long ones that overlapped another */
    uint64_t exact_from; /* the length from which on all other spans are as they were */
    bool needs_order;    /* a span comes before the parent that it starts with */
    double misplaced;    /* the share of self time that is under a wrong name */
};

/* Spans are long from the rank `threshold` on. `verdicts` may be NULL, to get only the result. */
TBT_MUST_CHECK tbt_status grid_thin(struct row_survey *survey, double threshold,
                                    struct notes *verdicts, struct grid_result *result);

#endif
