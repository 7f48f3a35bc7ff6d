/* Decoding and encoding the fields of protocol buffers. */
#include "libtrace/base/wire.h"

enum {
    HIGHEST_LOW_FIELD = 2047
};

struct wire_field wire_find(struct bytes message, unsigned number)
{
    struct wire_field found = {0};
    WIRE_EACH(field, message) {
        if (field->number == number)
            found = *field;
    }
    return found;
}

bool wire_take_value(struct wire_field *field, uint64_t *value)
{
    if (!field->is_nested) {
        *value = field->value;
        field->is_nested = true;
        return true;
    }
    struct cursor cursor = cursor_over(field->bytes, ORDER_LITTLE);
    *value = cursor_varint(&cursor);
    field->bytes = bytes_after(field->bytes, cursor.position);
    return !cursor.failed;
}

bool wire_next(struct cursor *cursor, struct wire_field *field)
{
    if (!wire_take(cursor, field))
        return false;
    if (field->number > HIGHEST_LOW_FIELD || (field->type != WIRE_VARINT && !field->is_nested))
        cursor_fail(cursor);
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
    if (value)
        wire_put_varint(out, field, value);
}

void wire_put_fixed64(struct buffer *out, unsigned field, uint64_t value)
{
    buffer_put_varint(out, field << WIRE_TYPE_BITS | WIRE_FIXED64);
    buffer_put_u64(out, value);
}

void wire_put_double(struct buffer *out, unsigned field, double value)
{
    buffer_put_varint(out, field << WIRE_TYPE_BITS | WIRE_FIXED64);
    buffer_put_double(out, value);
}

void wire_put_bytes(struct buffer *out, unsigned field, struct bytes bytes)
{
    buffer_put_varint(out, field << WIRE_TYPE_BITS | WIRE_NESTED);
    buffer_put_blob(out, bytes);
}

void wire_put_message(struct buffer *out, unsigned field, struct buffer *message)
{
    wire_put_bytes(out, field, buffer_bytes(message));
    out->failed |= message->failed;
    message->length = 0;
}

size_t wire_open(struct buffer *out, unsigned field)
{
    buffer_put_varint(out, field << WIRE_TYPE_BITS | WIRE_NESTED);
    buffer_put_u8(out, 0);
    return out->length;
}

/* One byte has been left for the length, and the content moves up if that is too little. */
void wire_close(struct buffer *out, size_t start)
{
    size_t length = out->length - start;
    size_t more = 0;
    for (size_t rest = length >> 7; rest; rest >>= 7)
        more++;
    if (!buffer_reserve(out, VARINT_MAX_SIZE) || out->failed)
        return;
    if (more)
        memmove(out->data + start + more, out->data + start, length);
    out->length = start - 1;
    buffer_put_varint(out, length);
    out->length += length;
}
