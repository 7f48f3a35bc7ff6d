/* The mappings that a perf.data has stated so far, by process. A zeroed set is empty.
 * It may forget some, which costs only repeated records. */
#ifndef FORMATS_PERF_WRITING_TOLD_MAPPINGS_H
#define FORMATS_PERF_WRITING_TOLD_MAPPINGS_H

#include "libtrace/model/batch.h"

struct told_mappings {
    ARRAY(struct told_mapping) nodes;
    struct map roots; /* by pid: an index plus 1 */
};

void told_mappings_release(struct told_mappings *told);

/* Whether perf knows the mapping by `time`. */
bool told_mappings_have(const struct told_mappings *told, const struct mapping *mapping,
                        uint64_t time);

/* False when out of memory. */
bool told_mappings_add(struct told_mappings *told, const struct mapping *mapping, uint64_t time);

/* In perf, a mapping that is stated late covers younger ones that should cover it. This takes note
 * that those must be told again. */
void told_mappings_hide(struct told_mappings *told, const struct mapping *mapping, uint64_t time);

static inline bool mappings_overlap(const struct mapping *one, const struct mapping *other)
{
    return one->start - other->start < other->length || other->start - one->start < one->length;
}

#endif
