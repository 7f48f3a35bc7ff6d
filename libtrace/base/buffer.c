/* The growable byte buffer. */
#include "libtrace/base/buffer.h"

#include <stdio.h>

void buffer_release(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){.order = buffer->order};
}

bool buffer_grow(struct buffer *buffer, size_t more)
{
    if (!buffer->failed && !array_grow(&buffer->data, &buffer->capacity, buffer->length, more, 1))
        buffer->failed = true;
    return !buffer->failed;
}

void buffer_put_zeros(struct buffer *buffer, size_t length)
{
    if (length == 0 || !buffer_reserve(buffer, length))
        return;
    memset(buffer->data + buffer->length, 0, length);
    buffer->length += length;
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (length <= 0 || !buffer_reserve(buffer, (size_t)length + 1))
        return;
    (void)vsnprintf((char *)buffer->data + buffer->length, (size_t)length + 1, format, arguments);
    buffer->length += (size_t)length;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

static inline void put_digits(struct buffer *buffer, uint64_t value, unsigned base)
{
    char digits[sizeof "18446744073709551615"];
    size_t first = sizeof digits;
    do {
        digits[--first] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    buffer_put(buffer, bytes_of(digits + first, sizeof digits - first));
}

void buffer_put_decimal(struct buffer *buffer, uint64_t value)
{
    put_digits(buffer, value, 10);
}

void buffer_put_hex(struct buffer *buffer, uint64_t value)
{
    put_digits(buffer, value, 16);
}

const char *buffer_text(struct buffer *buffer)
{
    if (buffer->failed || !buffer_reserve(buffer, 1))
        return "";
    buffer->data[buffer->length] = 0;
    return (const char *)buffer->data;
}

void buffer_drop(struct buffer *buffer, size_t length)
{
    array_remove(buffer->data, &buffer->length, 0, length, 1);
}

static void patch(struct buffer *buffer, size_t position, uint64_t value, size_t size)
{
    if (position > buffer->length || buffer->length - position < size)
        return;
    for (size_t i = 0; i < size; i++) {
        size_t place = buffer->order == ORDER_BIG ? size - 1 - i : i;
        buffer->data[position + place] = (uint8_t)(value >> (8 * i));
    }
}

void buffer_patch_u16(struct buffer *buffer, size_t position, uint16_t value)
{
    patch(buffer, position, value, sizeof value);
}

void buffer_patch_u32(struct buffer *buffer, size_t position, uint32_t value)
{
    patch(buffer, position, value, sizeof value);
}

void buffer_patch_u64(struct buffer *buffer, size_t position, uint64_t value)
{
    patch(buffer, position, value, sizeof value);
}

void buffer_put_fixed(struct buffer *buffer, uint64_t value, uint64_t one)
{
    buffer_put_decimal(buffer, value / one);
    uint64_t fraction = value % one;
    if (fraction)
        buffer_put_u8(buffer, '.');
    for (uint64_t digit = one / 10; fraction; fraction %= digit, digit /= 10)
        buffer_put_u8(buffer, (uint8_t)('0' + fraction / digit));
}

static const char hex_digits[] = "0123456789abcdef";

void buffer_put_hex_bytes(struct buffer *buffer, struct bytes bytes)
{
    for (size_t i = 0; i < bytes.length; i++) {
        buffer_put_u8(buffer, (uint8_t)hex_digits[bytes.data[i] >> 4]);
        buffer_put_u8(buffer, (uint8_t)hex_digits[bytes.data[i] & 15]);
    }
}

void buffer_put_unhexed(struct buffer *buffer, struct bytes digits)
{
    for (size_t i = 0; i + 1 < digits.length; i += 2) {
        const char *high = memchr(hex_digits, digits.data[i], sizeof hex_digits - 1);
        const char *low = memchr(hex_digits, digits.data[i + 1], sizeof hex_digits - 1);
        if (!high || !low)
            return;
        buffer_put_u8(buffer, (uint8_t)((high - hex_digits) << 4 | (low - hex_digits)));
    }
}
