/* States the mappings that a batch needs, so that perf sees each where it applies. */
#ifndef FORMATS_PERF_WRITING_NEEDS_H
#define FORMATS_PERF_WRITING_NEEDS_H

#include "formats/perf/writing/restate.h"

/* When a batch first needs one of its mappings. */
struct need {
    uint64_t time; /* ABSENT if it does not */
    struct mapping mapping;
    bool holds_offsets;

    /* The rest is private. */
    uint32_t cluster;  /* equal for the needs of a process that overlap, or are linked by such */
    uint32_t previous; /* the need before it in its cluster: an index plus 1 */
    uint64_t youngest; /* the latest `since` in its cluster, up to this need */
};

/* Leaves the needs in another order. False when out of memory. */
bool restate_needs(struct restater *restater, struct need *needs, size_t count);

#endif
