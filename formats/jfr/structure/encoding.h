/* The integers, strings and records of a flight recording. */
#ifndef FORMATS_JFR_STRUCTURE_ENCODING_H
#define FORMATS_JFR_STRUCTURE_ENCODING_H

#include "libtrace/base/buffer.h"

/* The type ids of the two records that are no events. */
enum {
    JFR_METADATA = 0,
    JFR_CHECKPOINT = 1,
};

enum jfr_string_tag {
    JFR_STRING_NULL = 0,
    JFR_STRING_EMPTY = 1,
    JFR_STRING_POOLED = 2,
    JFR_STRING_UTF8 = 3,
    JFR_STRING_UTF16 = 4,
    JFR_STRING_LATIN1 = 5,
};

/* Like a varint, but a ninth byte gives all its eight bits, and is the last. */
static inline uint64_t jfr_integer(struct cursor *cursor)
{
    uint64_t value = 0;
    size_t position = cursor->position;
    for (unsigned shift = 0; position < cursor->length; shift += 7) {
        uint64_t byte = cursor->data[position++];
        if (byte < 0x80 || shift == 56) {
            cursor->position = position;
            return value | byte << shift;
        }
        value |= (byte & 0x7f) << shift;
    }
    cursor_fail(cursor);
    return 0;
}

/* A number of things that follow, and take at least a byte each. */
static inline size_t jfr_count(struct cursor *cursor)
{
    uint64_t count = jfr_integer(cursor);
    if (count <= cursor_left(cursor))
        return (size_t)count;
    cursor_fail(cursor);
    return 0;
}

struct jfr_record {
    uint64_t size; /* as it says; 0 if there is no size and type */
    uint64_t type;
    bool is_whole;
    struct cursor fields; /* over the record, as far as it is there, and past the type */
};

/* For the loops over all records. Copying a struct whose members have just been stored stalls the
 * processor, so this fills it in place, and they pass it by address. */
static inline __attribute__((always_inline)) void jfr_find_record(struct bytes bytes, size_t offset,
                                                                  struct jfr_record *record)
{
    struct cursor cursor = cursor_over(bytes_after(bytes, offset), ORDER_BIG);
    uint64_t size = jfr_integer(&cursor);
    record->type = jfr_integer(&cursor);
    record->size = cursor.failed || size < cursor.position ? 0 : size;
    record->is_whole = record->size && size <= cursor.length;
    record->fields.data = cursor.data;
    record->fields.length = record->is_whole ? (size_t)size : cursor.length;
    record->fields.position = cursor.position;
    record->fields.order = cursor.order;
    record->fields.failed = cursor.failed;
}

static inline struct jfr_record jfr_record_at(struct bytes bytes, size_t offset)
{
    struct jfr_record record;
    jfr_find_record(bytes, offset, &record);
    return record;
}

static inline struct bytes jfr_record_bytes(const struct jfr_record *record)
{
    return bytes_of(record->fields.data, record->fields.length);
}

/* Takes a string, and appends it as UTF-8 unless `out` is NULL. For one that is in the pool of
 * strings it is true, and gives the key instead. */
bool jfr_string(struct cursor *cursor, struct buffer *out, uint64_t *key);

void jfr_put_integer(struct buffer *out, uint64_t value);
void jfr_put_string(struct buffer *out, struct bytes text);

/* Appends a record whose type and fields are in `body`, and empties that. */
void jfr_put_record(struct buffer *out, struct buffer *body);

#endif
