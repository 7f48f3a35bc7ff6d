/* Each process has a digital search tree. A mapping's path is the bits of its start, and then those
 * of a hash of the rest, so a subtree holds neighbours and a search can pass over most. */
#include "formats/perf/writing/told_mappings.h"

enum {
    MOST_TOLD = 200000,
    WORD_BITS = 64,
    LONGEST_TREE_PATH = 2 * WORD_BITS,
};

/* Bounds on the mappings of a subtree that are not hidden. */
struct told_bounds {
    uint64_t first;
    uint64_t last;
    uint64_t youngest;
    uint32_t least_run;
    uint32_t greatest_run;
};

#define NO_BOUNDS ((struct told_bounds){.first = UINT64_MAX, .least_run = UINT32_MAX})

struct told_mapping {
    struct mapping mapping;
    uint64_t time; /* ABSENT while it is hidden */
    struct told_bounds bounds;
    uint32_t sides[2]; /* an index plus 1 */
};

void told_mappings_release(struct told_mappings *told)
{
    ARRAY_RELEASE(&told->nodes);
    map_release(&told->roots);
}

static uint32_t owner_of(const struct mapping *mapping)
{
    return mapping->flags & MAPPING_KERNEL ? ABSENT_ID : mapping->pid;
}

static bool is_same(const struct mapping *one, const struct mapping *other)
{
    return one->start == other->start && one->length == other->length &&
           one->offset == other->offset && one->module == other->module &&
           one->since == other->since;
}

static unsigned side_at(const struct mapping *mapping, unsigned depth)
{
    uint64_t word = depth < WORD_BITS ? mapping->start
                                      : hash_pair(hash_pair(mapping->since, mapping->module),
                                                  hash_pair(mapping->length, mapping->offset));
    return word >> (WORD_BITS - 1 - depth % WORD_BITS) & 1;
}

static struct told_bounds bounds_of(const struct mapping *mapping)
{
    return (struct told_bounds){mapping->start,
                                mapping->start + MIN(mapping->length, ~mapping->start),
                                mapping->since, mapping->run, mapping->run};
}

static void widen(struct told_bounds *bounds, struct told_bounds more)
{
    *bounds = (struct told_bounds){MIN(bounds->first, more.first), MAX(bounds->last, more.last),
                                   MAX(bounds->youngest, more.youngest),
                                   MIN(bounds->least_run, more.least_run),
                                   MAX(bounds->greatest_run, more.greatest_run)};
}

/* The node of an equal mapping, or 0. */
static uint32_t find(const struct told_mappings *told, const struct mapping *mapping)
{
    uint32_t number = (uint32_t)map_get(&told->roots, owner_of(mapping), 0);
    for (unsigned depth = 0; number && !is_same(&told->nodes.items[number - 1].mapping, mapping);
         depth++)
        number = told->nodes.items[number - 1].sides[side_at(mapping, depth)];
    return number;
}

bool told_mappings_have(const struct told_mappings *told, const struct mapping *mapping,
                        uint64_t time)
{
    uint32_t number = find(told, mapping);
    return number && told->nodes.items[number - 1].time <= time;
}

bool told_mappings_add(struct told_mappings *told, const struct mapping *mapping, uint64_t time)
{
    if (told->nodes.count >= MOST_TOLD) {
        told->nodes.count = 0;
        map_clear(&told->roots);
    }
    struct map_entry *root = map_entry(&told->roots, owner_of(mapping), 0);
    if (!root || !ARRAY_RESERVE(&told->nodes, 1))
        return false;
    uint32_t known = find(told, mapping);
    struct told_bounds bounds = bounds_of(known ? &told->nodes.items[known - 1].mapping : mapping);
    uint32_t top = (uint32_t)root->value;
    uint32_t *place = &top;
    for (unsigned depth = 0; depth < LONGEST_TREE_PATH; depth++) {
        if (!*place) {
            told->nodes.items[told->nodes.count++] =
                (struct told_mapping){*mapping, time, NO_BOUNDS, {0, 0}};
            known = *place = (uint32_t)told->nodes.count;
        }
        struct told_mapping *node = &told->nodes.items[*place - 1];
        widen(&node->bounds, bounds);
        if (*place == known) {
            node->time = MIN(node->time, time);
            break;
        }
        place = &node->sides[side_at(mapping, depth)];
    }
    root->value = top;
    return true;
}

static bool may_be_hidden(struct told_bounds bounds, struct told_bounds by)
{
    return bounds.first <= by.last && by.first <= bounds.last &&
           (bounds.youngest > by.youngest || bounds.least_run < by.least_run ||
            bounds.greatest_run > by.greatest_run);
}

/* Gives the bounds of what is left of the subtree. */
static struct told_bounds hide_in(struct told_mappings *told, uint32_t number,
                                  const struct mapping *mapping, uint64_t time)
{
    if (!number)
        return NO_BOUNDS;
    struct told_mapping *node = &told->nodes.items[number - 1];
    if (!may_be_hidden(node->bounds, bounds_of(mapping)))
        return node->bounds;
    if (node->time <= time && may_be_hidden(bounds_of(&node->mapping), bounds_of(mapping)) &&
        mappings_overlap(&node->mapping, mapping))
        node->time = ABSENT;
    node->bounds = node->time == ABSENT ? NO_BOUNDS : bounds_of(&node->mapping);
    for (size_t side = 0; side < COUNT_OF(node->sides); side++)
        widen(&node->bounds, hide_in(told, node->sides[side], mapping, time));
    return node->bounds;
}

void told_mappings_hide(struct told_mappings *told, const struct mapping *mapping, uint64_t time)
{
    hide_in(told, (uint32_t)map_get(&told->roots, owner_of(mapping), 0), mapping, time);
}
