/* Decoding and encoding the fields of protocol buffers. */
#include "libtrace/base/wire.h"

enum {
    TYPE_BITS = 3,
    WIRE_VARINT = 0,
    WIRE_NESTED = 2,
    HIGHEST_FIELD = 2047,
};

bool wire_next(struct cursor *cursor, struct wire_field *field)
{
    if (cursor_left(cursor) == 0)
        return false;
    uint32_t tag = cursor_varint_below(cursor, (HIGHEST_FIELD + 1) << TYPE_BITS);
    unsigned type = tag & ((1U << TYPE_BITS) - 1);
    *field = (struct wire_field){.number = tag >> TYPE_BITS, .is_nested = type == WIRE_NESTED};
    if (field->number == 0 || (type != WIRE_VARINT && type != WIRE_NESTED))
        cursor_fail(cursor);
    else if (field->is_nested)
        field->bytes = cursor_blob(cursor);
    else
        field->value = cursor_varint(cursor);
    return !cursor->failed;
}

struct wire_numbers wire_numbers_of(struct bytes message)
{
    struct wire_numbers numbers = {0};
    struct cursor cursor = cursor_over(message, ORDER_LITTLE);
    for (struct wire_field field; wire_next(&cursor, &field);) {
        if (field.number < WIRE_FIELDS)
            numbers.of[field.number] = field.value;
    }
    return numbers;
}

void wire_put_number(struct buffer *out, unsigned field, uint64_t value)
{
    if (value == 0)
        return;
    buffer_put_varint(out, field << TYPE_BITS | WIRE_VARINT);
    buffer_put_varint(out, value);
}

void wire_put_bytes(struct buffer *out, unsigned field, struct bytes bytes)
{
    buffer_put_varint(out, field << TYPE_BITS | WIRE_NESTED);
    buffer_put_blob(out, bytes);
}

void wire_put_message(struct buffer *out, unsigned field, struct buffer *message)
{
    wire_put_bytes(out, field, buffer_bytes(message));
    out->failed |= message->failed;
    message->length = 0;
}
