/* Finds the ranges of addresses that hold one, where ranges may nest and overlap. A zeroed index is
 * empty. */
#ifndef LIBTRACE_STAGES_LINES_RANGE_INDEX_H
#define LIBTRACE_STAGES_LINES_RANGE_INDEX_H

#include <stdint.h>

#include "libtrace/base/array.h"

struct code_range {
    uint64_t start;
    uint64_t end;
    uint64_t reach; /* private: the furthest end so far */
    uint32_t owner; /* from 1 */
};

struct range_index {
    ARRAY(struct code_range) ranges;
};

/* Call it after the last addition. */
void range_index_sort(struct range_index *index);

/* The lowest and highest among the owners of an address; both 0 if it has none. */
struct range_owners {
    uint32_t lowest;
    uint32_t highest;
};

struct range_owners range_index_find(const struct range_index *index, uint64_t address);

#endif
