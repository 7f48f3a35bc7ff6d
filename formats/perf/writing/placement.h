/* Finds room for combined runs in one perf.data, which has one set of pids, one kernel, one build
 * id for a path, and nothing but addresses. */
#ifndef FORMATS_PERF_WRITING_PLACEMENT_H
#define FORMATS_PERF_WRITING_PLACEMENT_H

#include "formats/perf/writing/plan.h"

/* Set `plan`, and zero the rest. Where the plan is not combined, everything stays where it is. */
struct placement {
    struct plan *plan;
    struct map ids;   /* from a run's id and a pid or tid, to the written one plus 1 */
    struct map taken; /* written pids and tids */
    uint32_t spare_id;
    struct map build_ids; /* from a path to its module */
    struct mapping kernel;
    struct buffer build_id_feature;
};

void placement_release(struct placement *placement);

/* A pid or tid of the run, as it is written. Lack of memory fails the session. */
uint32_t placement_id(struct placement *placement, uint32_t run, uint32_t id);

/* Turns a batch's mapping into the one that is written, whose length is 0 if there is none, and
 * gives what is to be added to its frames' addresses. */
TBT_MUST_CHECK tbt_status placement_place(struct placement *placement, struct mapping *mapping,
                                          bool holds_offsets, uint64_t *shift);

#endif
