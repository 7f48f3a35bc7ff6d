/* The string table. */
#include "libtrace/base/string_table.h"

enum {
    BLOCK_SIZE = 64 * 1024
};

void strings_release(struct strings *strings)
{
    ARRAY_EACH(block, &strings->blocks)
        free(*block);
    ARRAY_RELEASE(&strings->blocks);
    ARRAY_RELEASE(&strings->entries);
    table_release(&strings->table);
    *strings = (struct strings){0};
}

static uint32_t find(const struct strings *strings, struct bytes bytes, uint64_t hash)
{
    TABLE_EACH_MATCH(id, &strings->table, hash) {
        if (bytes_equal(strings_bytes(strings, id), bytes))
            return id;
    }
    return 0;
}

uint32_t strings_find(const struct strings *strings, struct bytes bytes)
{
    return find(strings, bytes, hash_bytes(0, bytes));
}

static uint8_t *take_room(struct strings *strings, size_t size)
{
    if (size > strings->room_left) {
        size_t block_size = MAX(size, (size_t)BLOCK_SIZE);
        uint8_t *block = ARRAY_RESERVE(&strings->blocks, 1) ? malloc(block_size) : NULL;
        if (!block)
            return NULL;
        strings->blocks.items[strings->blocks.count++] = block;
        strings->room = block;
        strings->room_left = block_size;
    }
    strings->room += size;
    strings->room_left -= size;
    return strings->room - size;
}

uint32_t strings_intern(struct strings *strings, struct bytes bytes)
{
    if (bytes.length == 0)
        return 0;
    uint64_t hash = hash_bytes(0, bytes);
    uint32_t id = find(strings, bytes, hash);
    if (id)
        return id;

    id = (uint32_t)strings->entries.count + 1;
    uint8_t *copy = take_room(strings, bytes.length + 1);
    if (!copy || !ARRAY_RESERVE(&strings->entries, 1) || !table_insert(&strings->table, hash, id)) {
        strings->failed = true;
        return 0;
    }
    memcpy(copy, bytes.data, bytes.length);
    copy[bytes.length] = 0;
    strings->entries.items[strings->entries.count++] = bytes_of(copy, bytes.length);
    return id;
}
