/* The growable byte buffer, which encodes what the cursor decodes. A zeroed buffer is empty.
 *
 * Running out of memory sets `failed`, which sticks until the buffer is released. Check it once,
 * before the content is used. */
#ifndef LIBTRACE_BASE_BUFFER_H
#define LIBTRACE_BASE_BUFFER_H

#include <stdarg.h>

#include "libtrace/base/array.h"
#include "libtrace/base/cursor.h"

struct buffer {
    uint8_t *data;
    size_t length;
    size_t capacity;
    enum byte_order order;
    bool failed;
};

enum {
    VARINT_MAX_SIZE = 10
};

void buffer_release(struct buffer *buffer);
bool buffer_grow(struct buffer *buffer, size_t more);
void buffer_put_zeros(struct buffer *buffer, size_t length);
void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Digits, without printf's cost. Hexadecimal is in lower case and has no prefix. */
void buffer_put_decimal(struct buffer *buffer, uint64_t value);
void buffer_put_hex(struct buffer *buffer, uint64_t value);

/* Two hexadecimal digits for each byte; and the bytes of such digits, up to any other character. */
void buffer_put_hex_bytes(struct buffer *buffer, struct bytes bytes);
void buffer_put_unhexed(struct buffer *buffer, struct bytes digits);

/* Appends `value` divided by `one`, a power of ten, exactly and without needless zeros. */
void buffer_put_fixed(struct buffer *buffer, uint64_t value, uint64_t one);

/* The content with a NUL after it, until the next change; "" after a failure. */
const char *buffer_text(struct buffer *buffer);

/* Removes the first `length` bytes. */
void buffer_drop(struct buffer *buffer, size_t length);

/* Overwrite a number that was put earlier. */
void buffer_patch_u16(struct buffer *buffer, size_t position, uint16_t value);
void buffer_patch_u32(struct buffer *buffer, size_t position, uint32_t value);
void buffer_patch_u64(struct buffer *buffer, size_t position, uint64_t value);

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return bytes_of(buffer->data, buffer->length);
}

/* Makes room for `more` bytes at data + length. */
static inline bool buffer_reserve(struct buffer *buffer, size_t more)
{
    if (buffer->capacity - buffer->length < more && !buffer_grow(buffer, more))
        return false;
    INVARIANT(buffer->data || more == 0);
    return true;
}

static inline void buffer_put(struct buffer *buffer, struct bytes bytes)
{
    if (bytes.length == 0 || !buffer_reserve(buffer, bytes.length))
        return;
    INVARIANT(bytes.data);
    memcpy(buffer->data + buffer->length, bytes.data, bytes.length);
    buffer->length += bytes.length;
}

static inline void buffer_put_text(struct buffer *buffer, const char *text)
{
    buffer_put(buffer, bytes_of_text(text));
}

static inline void buffer_put_u8(struct buffer *buffer, uint8_t value)
{
    buffer_put(buffer, bytes_of(&value, sizeof value));
}

static inline void buffer_put_u16(struct buffer *buffer, uint16_t value)
{
    value = buffer->order == ORDER_BIG ? htobe16(value) : htole16(value);
    buffer_put(buffer, bytes_of(&value, sizeof value));
}

static inline void buffer_put_u32(struct buffer *buffer, uint32_t value)
{
    value = buffer->order == ORDER_BIG ? htobe32(value) : htole32(value);
    buffer_put(buffer, bytes_of(&value, sizeof value));
}

static inline void buffer_put_u64(struct buffer *buffer, uint64_t value)
{
    value = buffer->order == ORDER_BIG ? htobe64(value) : htole64(value);
    buffer_put(buffer, bytes_of(&value, sizeof value));
}

static inline void buffer_put_u64s(struct buffer *buffer, const uint64_t *values, size_t count)
{
    if (buffer->order == HOST_ORDER) {
        buffer_put(buffer, bytes_of(values, count * sizeof *values));
        return;
    }
    for (size_t i = 0; i < count; i++)
        buffer_put_u64(buffer, values[i]);
}

static inline void buffer_put_double(struct buffer *buffer, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    buffer_put_u64(buffer, bits);
}

static inline void buffer_put_varint(struct buffer *buffer, uint64_t value)
{
    if (!buffer_reserve(buffer, VARINT_MAX_SIZE))
        return;
    uint8_t *end = buffer->data + buffer->length;
    for (; value >= 0x80; value >>= 7)
        *end++ = (uint8_t)(value | 0x80);
    *end++ = (uint8_t)value;
    buffer->length = (size_t)(end - buffer->data);
}

/* A difference modulo 2^64, as a zigzag varint. */
static inline void buffer_put_delta(struct buffer *buffer, uint64_t difference)
{
    buffer_put_varint(buffer, zigzag(difference));
}

static inline void buffer_put_blob(struct buffer *buffer, struct bytes bytes)
{
    buffer_put_varint(buffer, bytes.length);
    buffer_put(buffer, bytes);
}

#endif
