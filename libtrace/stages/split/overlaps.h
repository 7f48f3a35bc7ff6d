/* Finds where a timeline can be cut without going through a span that outlasts its parent, as some
 * of PyTorch's do. Viewers nest such a span otherwise in a part that no longer has the parent. */
#ifndef LIBTRACE_STAGES_SPLIT_OVERLAPS_H
#define LIBTRACE_STAGES_SPLIT_OVERLAPS_H

#include "libtrace/model/batch.h"

/* A zeroed one has seen nothing. */
struct overlaps {
    uint64_t items; /* rows and records so far */
    uint64_t clear; /* the most of those after which no such span is open */

    /* The rest is private. */
    ARRAY(struct nested_ends) threads;
    struct map thread_numbers; /* from 1 */
    uint64_t until;            /* the latest end of such a span */
    bool is_open;
};

void overlaps_release(struct overlaps *overlaps);

/* Takes in a batch in time order. False when out of memory. */
bool overlaps_follow(struct overlaps *overlaps, const tbt_batch *batch);

#endif
