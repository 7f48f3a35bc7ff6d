/* Where a run goes in a merge of timelines, and what that changes in the source bytes of a JSON
 * trace. Items of another origin are left alone. */
#ifndef LIBTRACE_STAGES_ORDER_PLACEMENT_H
#define LIBTRACE_STAGES_ORDER_PLACEMENT_H

#include "libtrace/stages/timeline/timed_pieces.h"

struct run_placement {
    bool is_known;
    uint64_t origin; /* of the merge, by the wall clock */
    uint64_t delay;  /* by which the run's own origin is later */
    uint64_t shift;  /* of its rows: the delay, and a change of the bias */
    uint64_t salt;   /* that its ids are mixed with; 0 for the first recording */
};

/* Mixes the salt into the ids of the row's flows, async events and stack frames. Failures mark the
 * batch or `scratch`, here and below. */
void placement_rewrite_row(const struct run_placement *placement, tbt_batch *batch,
                           struct sample *row, struct buffer *scratch);

/* Likewise for the time origin, `stackFrames` and `samples`. An element of the last gets `pid`,
 * unless that is absent. */
void placement_rewrite_record(const struct run_placement *placement, tbt_batch *batch,
                              struct record *record, uint32_t pid, struct buffer *scratch);

#endif
