/* The bounds-checked cursor through which all binary input is decoded.
 *
 * A read past the end gives zeros and sets `failed`, which sticks. Check it after a group of reads,
 * and in any loop whose count came from the input. */
#ifndef LIBTRACE_BASE_CURSOR_H
#define LIBTRACE_BASE_CURSOR_H

#include <endian.h>

#include "libtrace/base/bytes.h"

enum byte_order {
    ORDER_LITTLE = 0,
    ORDER_BIG = 1,
};

#define HOST_ORDER (BYTE_ORDER == BIG_ENDIAN ? ORDER_BIG : ORDER_LITTLE)

struct cursor {
    const uint8_t *data;
    size_t length;
    size_t position;
    enum byte_order order;
    bool failed;
};

static inline struct cursor cursor_over(struct bytes bytes, enum byte_order order)
{
    return (struct cursor){.data = bytes.data, .length = bytes.length, .order = order};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->length - cursor->position;
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->position = cursor->length;
}

static inline void cursor_seek(struct cursor *cursor, uint64_t position)
{
    if (cursor->failed || position > cursor->length)
        cursor_fail(cursor);
    else
        cursor->position = (size_t)position;
}

static inline struct bytes cursor_bytes(struct cursor *cursor, uint64_t length)
{
    if (length > cursor_left(cursor)) {
        cursor_fail(cursor);
        return bytes_of(NULL, 0);
    }
    if (length == 0)
        return bytes_of(NULL, 0);
    cursor->position += (size_t)length;
    return bytes_of(cursor->data + cursor->position - length, (size_t)length);
}

/* `count` items of `size` bytes, safe from overflow. */
static inline struct bytes cursor_items(struct cursor *cursor, uint64_t count, size_t size)
{
    uint64_t length;
    return cursor_bytes(cursor, __builtin_mul_overflow(count, size, &length) ? UINT64_MAX : length);
}

static inline void cursor_skip(struct cursor *cursor, uint64_t length)
{
    cursor_bytes(cursor, length);
}

static inline struct bytes cursor_rest(struct cursor *cursor)
{
    return cursor_bytes(cursor, cursor_left(cursor));
}

/* Leaves `value` alone where the bytes are missing. */
static inline void cursor_copy(struct cursor *cursor, void *value, size_t size)
{
    if (size > cursor_left(cursor)) {
        cursor_fail(cursor);
        return;
    }
    INVARIANT(cursor->data);
    memcpy(value, cursor->data + cursor->position, size);
    cursor->position += size;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    uint8_t value = 0;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    uint16_t value = 0;
    cursor_copy(cursor, &value, sizeof value);
    return cursor->order == ORDER_BIG ? be16toh(value) : le16toh(value);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    uint32_t value = 0;
    cursor_copy(cursor, &value, sizeof value);
    return cursor->order == ORDER_BIG ? be32toh(value) : le32toh(value);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    uint64_t value = 0;
    cursor_copy(cursor, &value, sizeof value);
    return cursor->order == ORDER_BIG ? be64toh(value) : le64toh(value);
}

/* IEEE 754. */
static inline double cursor_double(struct cursor *cursor)
{
    uint64_t bits = cursor_u64(cursor);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    if (cursor->position < cursor->length && cursor->data[cursor->position] < 0x80)
        return cursor->data[cursor->position++];
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->position < cursor->length; shift += 7) {
        uint8_t byte = cursor->data[cursor->position++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

/* A varint that must be below `bound`, such as an index. */
static inline uint32_t cursor_varint_below(struct cursor *cursor, uint64_t bound)
{
    uint64_t value = cursor_varint(cursor);
    if (value < bound && value <= UINT32_MAX)
        return (uint32_t)value;
    cursor_fail(cursor);
    return 0;
}

/* Zigzag coding makes a small difference, modulo 2^64, a small number whatever its sign. */
static inline uint64_t zigzag(uint64_t difference)
{
    return (difference << 1) ^ (0 - (difference >> 63));
}

static inline uint64_t unzigzag(uint64_t value)
{
    return (value >> 1) ^ (0 - (value & 1));
}

/* A difference, as a zigzag varint. */
static inline uint64_t cursor_delta(struct cursor *cursor)
{
    return unzigzag(cursor_varint(cursor));
}

/* A varint length, and that many bytes. */
static inline struct bytes cursor_blob(struct cursor *cursor)
{
    return cursor_bytes(cursor, cursor_varint(cursor));
}

#endif
