/* The string table: each distinct run of bytes gets a number, counting from 1, and 0 is the empty
 * string. A zeroed table is empty. Running out of memory gives 0 and sets `failed`. */
#ifndef LIBTRACE_BASE_STRING_TABLE_H
#define LIBTRACE_BASE_STRING_TABLE_H

#include "libtrace/base/array.h"
#include "libtrace/base/table.h"

struct strings {
    ARRAY(struct bytes) entries;
    ARRAY(uint8_t *) blocks;
    uint8_t *room; /* the unused end of the newest block */
    size_t room_left;
    struct table table;
    bool failed;
};

void strings_release(struct strings *strings);
uint32_t strings_intern(struct strings *strings, struct bytes bytes);

/* 0 if the table does not hold it. */
uint32_t strings_find(const struct strings *strings, struct bytes bytes);

/* The bytes never move, and a NUL follows them. */
static inline struct bytes strings_bytes(const struct strings *strings, uint32_t id)
{
    return id ? strings->entries.items[id - 1] : bytes_of("", 0);
}

static inline const char *strings_text(const struct strings *strings, uint32_t id)
{
    return (const char *)strings_bytes(strings, id).data;
}

#endif
