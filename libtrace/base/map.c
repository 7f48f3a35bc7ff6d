/* A map from a pair of numbers to a number. */
#include "libtrace/base/map.h"

void map_release(struct map *map)
{
    ARRAY_RELEASE(&map->entries);
    table_release(&map->table);
}

void map_clear(struct map *map)
{
    map->entries.count = 0;
    table_clear(&map->table);
}

struct map_entry *map_entry(struct map *map, uint64_t first, uint64_t second)
{
    struct map_entry *entry = map_find(map, first, second);
    if (entry)
        return entry;
    if (!ARRAY_RESERVE(&map->entries, 1) ||
        !table_insert(&map->table, hash_pair(first, second), (uint32_t)map->entries.count + 1))
        return NULL;
    entry = &map->entries.items[map->entries.count++];
    *entry = (struct map_entry){.first = first, .second = second};
    return entry;
}

bool map_set(struct map *map, uint64_t first, uint64_t second, uint64_t value)
{
    struct map_entry *entry = map_entry(map, first, second);
    if (entry)
        entry->value = value;
    return entry != NULL;
}

void map_compact(struct map *map)
{
    uint32_t kept = 0;
    table_clear(&map->table);
    ARRAY_EACH(entry, &map->entries) {
        if (entry->value == 0)
            continue;
        map->entries.items[kept++] = *entry;
        /* The table held more than this before, so it need not grow. */
        (void)table_insert(&map->table, hash_pair(entry->first, entry->second), kept);
    }
    map->entries.count = kept;
}
