/* A stable sort of numbered items by a number, in time proportional to their count. */
#ifndef LIBTRACE_BASE_RANKING_H
#define LIBTRACE_BASE_RANKING_H

#include <stdint.h>

#include "libtrace/base/array.h"

struct rank {
    uint64_t key;
    uint32_t item;
};

/* A zeroed ranking is empty. */
struct ranking {
    ARRAY(struct rank) of;
    ARRAY(struct rank) scratch;
};

void ranking_release(struct ranking *ranking);

/* Both are false when out of memory. */
bool ranking_sort(struct ranking *ranking);

static inline bool ranking_add(struct ranking *ranking, uint64_t key, size_t item)
{
    return ARRAY_PUSH(&ranking->of, (struct rank){key, (uint32_t)item});
}

#endif
