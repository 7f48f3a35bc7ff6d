/* A map from a pair of numbers to a number, on top of the hash table. A zeroed map is empty.
 * Entries stay in the order of insertion, so output that walks them is reproducible. */
#ifndef LIBTRACE_BASE_MAP_H
#define LIBTRACE_BASE_MAP_H

#include "libtrace/base/array.h"
#include "libtrace/base/table.h"

struct map_entry {
    uint64_t first;
    uint64_t second;
    uint64_t value;
};

struct map {
    ARRAY(struct map_entry) entries;
    struct table table;
};

void map_release(struct map *map);
void map_clear(struct map *map);

/* The entry, until the next insertion; NULL if there is none. */
static inline struct map_entry *map_find(const struct map *map, uint64_t first, uint64_t second)
{
    if (!map->entries.items)
        return NULL;
    uint64_t hash = hash_pair(first, second);
    TABLE_EACH_MATCH(id, &map->table, hash) {
        struct map_entry *entry = &map->entries.items[id - 1];
        if (entry->first == first && entry->second == second)
            return entry;
    }
    return NULL;
}

/* The value, or 0 if there is none. */
static inline uint64_t map_get(const struct map *map, uint64_t first, uint64_t second)
{
    const struct map_entry *entry = map_find(map, first, second);
    return entry ? entry->value : 0;
}

/* The entry, made with the value 0 if there is none; NULL when out of memory. */
struct map_entry *map_entry(struct map *map, uint64_t first, uint64_t second);

/* False when out of memory. */
bool map_set(struct map *map, uint64_t first, uint64_t second, uint64_t value);

/* Removes the entries whose value is 0. */
void map_compact(struct map *map);

#endif
