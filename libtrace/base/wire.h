/* The wire format of protocol buffers, without the groups that it has retired. */
#ifndef LIBTRACE_BASE_WIRE_H
#define LIBTRACE_BASE_WIRE_H

#include "libtrace/base/buffer.h"

enum {
    WIRE_FIELDS = 16,
    WIRE_TYPE_BITS = 3,
};

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_NESTED = 2,
    WIRE_FIXED32 = 5,
};

struct wire_field {
    unsigned number;
    enum wire_type type;
    bool is_nested;
    uint64_t value;
    struct bytes bytes; /* of a nested one */
    struct bytes whole; /* as it stands in the message, with its tag */
};

/* A message's plain numbers, by field. One that is left out is 0. */
struct wire_numbers {
    uint64_t of[WIRE_FIELDS];
};

/* Takes the next field. False at the end, and where the cursor fails. */
static inline __attribute__((always_inline)) bool wire_take(struct cursor *cursor,
                                                            struct wire_field *field)
{
    size_t start = cursor->position;
    if (start == cursor->length)
        return false;
    uint64_t tag = cursor_varint(cursor);
    *field = (struct wire_field){.number = (unsigned)(tag >> WIRE_TYPE_BITS),
                                 .type = tag & ((1U << WIRE_TYPE_BITS) - 1)};
    field->is_nested = field->type == WIRE_NESTED;
    if (field->type == WIRE_VARINT)
        field->value = cursor_varint(cursor);
    else if (field->is_nested)
        field->bytes = cursor_blob(cursor);
    else if (field->type == WIRE_FIXED64)
        field->value = cursor_u64(cursor);
    else if (field->type == WIRE_FIXED32)
        field->value = cursor_u32(cursor);
    else
        cursor_fail(cursor);
    if (field->number == 0 || tag > UINT32_MAX)
        cursor_fail(cursor);
    field->whole = bytes_of(cursor->data + start, cursor->position - start);
    return !cursor->failed;
}

/* Declares `field` as each sound field of the message in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WIRE_EACH(field, message)                                         \
    for (struct {                                                         \
             struct cursor cursor;                                        \
             struct wire_field at;                                        \
         } field##_walk = {.cursor = cursor_over(message, ORDER_LITTLE)}; \
         !field##_walk.cursor.failed; field##_walk.cursor.failed = true)  \
        for (struct wire_field *field = &field##_walk.at; wire_take(&field##_walk.cursor, field);)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The last field with that number; zeroed if there is none. */
struct wire_field wire_find(struct bytes message, unsigned number);

/* Takes the next of the varints in a repeated field, which may be packed, out of that field. */
bool wire_take_value(struct wire_field *field, uint64_t *value);

/* As wire_take, for a message that has only varints and nested bytes, and low field numbers. */
bool wire_next(struct cursor *cursor, struct wire_field *field);
struct wire_numbers wire_numbers_of(struct bytes message);

static inline void wire_put_varint(struct buffer *out, unsigned field, uint64_t value)
{
    buffer_put_varint(out, field << WIRE_TYPE_BITS | WIRE_VARINT);
    buffer_put_varint(out, value);
}

void wire_put_fixed64(struct buffer *out, unsigned field, uint64_t value);
void wire_put_double(struct buffer *out, unsigned field, double value);

/* The same as wire_put_varint, but it leaves out a 0. */
void wire_put_number(struct buffer *out, unsigned field, uint64_t value);

void wire_put_bytes(struct buffer *out, unsigned field, struct bytes bytes);

/* Moves the content of `message` into a field. */
void wire_put_message(struct buffer *out, unsigned field, struct buffer *message);

/* Make a nested field of all that is appended between them. The first gives the second `start`. */
size_t wire_open(struct buffer *out, unsigned field);
void wire_close(struct buffer *out, size_t start);

#endif
