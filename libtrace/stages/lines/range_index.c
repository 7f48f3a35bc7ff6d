/* Ranges in the order of their starts, searched backwards for as long as any can reach. */
#include "libtrace/stages/lines/range_index.h"

static int compare_starts(const void *left, const void *right)
{
    const struct code_range *one = left;
    const struct code_range *other = right;
    return COMPARE(one->start, other->start);
}

void range_index_sort(struct range_index *index)
{
    ARRAY_SORT(&index->ranges, compare_starts);
    uint64_t reach = 0;
    ARRAY_EACH(range, &index->ranges) {
        reach = MAX(reach, range->end);
        range->reach = reach;
    }
}

struct range_owners range_index_find(const struct range_index *index, uint64_t address)
{
    struct range_owners owners = {0};
    size_t left = ARRAY_COUNT_WHILE(range, &index->ranges, range->start <= address);
    for (; left > 0 && index->ranges.items[left - 1].reach > address; left--) {
        const struct code_range *range = &index->ranges.items[left - 1];
        if (range->end <= address)
            continue;
        owners.lowest = owners.lowest ? MIN(owners.lowest, range->owner) : range->owner;
        owners.highest = MAX(owners.highest, range->owner);
    }
    return owners;
}
