/* Reads a memory map, and finds addresses in it. */
#include "libtrace/pipeline/memory_map.h"

#include "libtrace/base/words.h"

#define BUILD_SETTING "build="
#define BUILD_VARIABLE "$build"

static bool add_mapping(struct memory_map *map, struct catalog *catalog, struct mapping mapping,
                        struct bytes path)
{
    struct buffer whole = {0};
    if (map->build && bytes_start_with(path, BUILD_VARIABLE)) {
        buffer_put(&whole, catalog_bytes(catalog, map->build));
        buffer_put(&whole, bytes_after(path, strlen(BUILD_VARIABLE)));
        path = buffer_bytes(&whole);
    }
    struct module module = {.path = catalog_intern(catalog, bytes_head(path, LIMIT_NAME_LENGTH))};
    bool has_room = !whole.failed;
    buffer_release(&whole);
    mapping.module = module.path ? catalog_intern_module(catalog, module) : 0;
    return has_room && (!mapping.module || ARRAY_PUSH(&map->mappings, mapping));
}

/* "00400000-00fcb000 r-xp 00000000 08:01 2130 /usr/bin/program", or in the short form
 * "00400000-00fcb000: /usr/bin/program" */
bool memory_map_take_line(struct memory_map *map, struct catalog *catalog, struct bytes text)
{
    text = words_trim(text);
    if (bytes_start_with(text, BUILD_SETTING))
        map->build = catalog_intern(catalog, bytes_after(text, strlen(BUILD_SETTING)));
    struct mapping mapping = {.pid = ABSENT_ID};
    struct bytes range = words_take_first(&text);
    bool is_short = bytes_end_with(range, ":");
    range.length -= is_short;
    uint64_t end;
    if (!word_as_hex(words_take_until(&range, '-'), &mapping.start) || !word_as_hex(range, &end) ||
        end <= mapping.start)
        return true;
    mapping.length = end - mapping.start;
    if (is_short)
        return add_mapping(map, catalog, mapping, words_take_first(&text));
    if (!words_contain(words_take_first(&text), "x") ||
        !word_as_hex(words_take_first(&text), &mapping.offset))
        return true;
    words_take_first(&text);
    words_take_first(&text);
    return add_mapping(map, catalog, mapping, text);
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const struct mapping *)left)->start, ((const struct mapping *)right)->start);
}

void memory_map_sort(struct memory_map *map)
{
    ARRAY_SORT(&map->mappings, compare_starts);
}

static int compare_address(const void *address, const void *element)
{
    uint64_t wanted = *(const uint64_t *)address;
    const struct mapping *mapping = element;
    return wanted < mapping->start ? -1 : wanted - mapping->start >= mapping->length;
}

uint32_t memory_map_find(const struct memory_map *map, tbt_batch *batch, uint32_t run,
                         uint64_t address)
{
    if (map->mappings.count == 0)
        return 0;
    const struct mapping *found =
        bsearch(&address, map->mappings.items, map->mappings.count, sizeof *found, compare_address);
    if (!found)
        return 0;
    struct mapping mapping = *found;
    mapping.run = run;
    return batch_add_mapping(batch, &mapping);
}

void memory_map_release(struct memory_map *map)
{
    ARRAY_RELEASE(&map->mappings);
}
