/* Finds what a process had mapped at an address and a moment, among the mappings of a bound batch.
 * A zeroed index is empty. */
#ifndef LIBTRACE_STAGES_SYMBOLS_MAPPING_INDEX_H
#define LIBTRACE_STAGES_SYMBOLS_MAPPING_INDEX_H

#include "libtrace/model/batch.h"

struct indexed_mapping {
    uint64_t run_id;
    uint64_t start;
    uint64_t reach; /* the highest end so far in this process */
    uint32_t pid;
    uint32_t mapping;
};

struct mapping_index {
    const tbt_batch *batch;
    ARRAY(struct indexed_mapping) sorted;
    bool is_sorted; /* which waits for the first view */
};

/* One process at one time. It lasts as long as the index. */
struct memory_view {
    const struct mapping *mappings;
    const struct indexed_mapping *entries;
    size_t count;
    uint64_t time;
    /* A stretch in which there is only the mapping that was found last. */
    uint64_t recent_start;
    uint64_t recent_length;
    uint32_t recent;
};

/* Replaces the content. False when out of memory. */
bool mapping_index_build(struct mapping_index *index, const tbt_batch *batch);
void mapping_index_release(struct mapping_index *index);

/* Unlike building, this needs no catalog. */
struct memory_view mapping_index_view(struct mapping_index *index, uint64_t run_id,
                                      const struct sample *sample);

/* The number of the mapping, or 0. */
uint32_t memory_view_search(struct memory_view *view, uint64_t address);

/* The same. Most callers are in the module of their callee. */
static inline uint32_t memory_view_find(struct memory_view *view, uint64_t address)
{
    return address - view->recent_start < view->recent_length ? view->recent
                                                              : memory_view_search(view, address);
}

#endif
