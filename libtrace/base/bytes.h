/* A borrowed run of bytes. */
#ifndef LIBTRACE_BASE_BYTES_H
#define LIBTRACE_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bytes {
    const uint8_t *data; /* may be NULL when the length is 0 */
    size_t length;
};

/* States what always holds, such as that bytes with a length have memory. The analyzer takes it as
 * given, and a build with sanitizers checks it. */
#define INVARIANT(condition) ((condition) ? (void)0 : __builtin_unreachable())

static inline struct bytes bytes_of(const void *data, size_t length)
{
    return (struct bytes){data, length};
}

static inline struct bytes bytes_of_text(const char *text)
{
    return bytes_of(text, text ? strlen(text) : 0);
}

static inline bool bytes_equal(struct bytes left, struct bytes right)
{
    if (left.length != right.length || left.length == 0)
        return left.length == right.length;
    INVARIANT(left.data && right.data);
    return memcmp(left.data, right.data, left.length) == 0;
}

/* At most the first `length` bytes. */
static inline struct bytes bytes_head(struct bytes bytes, size_t length)
{
    return bytes_of(bytes.data, length < bytes.length ? length : bytes.length);
}

/* What follows the first `length` bytes, if anything. */
static inline struct bytes bytes_after(struct bytes bytes, size_t length)
{
    return length < bytes.length ? bytes_of(bytes.data + length, bytes.length - length)
                                 : bytes_of(NULL, 0);
}

static inline bool bytes_start_with(struct bytes bytes, const char *text)
{
    return bytes_equal(bytes_head(bytes, strlen(text)), bytes_of_text(text));
}

static inline bool bytes_end_with(struct bytes bytes, const char *text)
{
    size_t length = strlen(text);
    return bytes.length >= length &&
           bytes_equal(bytes_after(bytes, bytes.length - length), bytes_of_text(text));
}

/* The text in a NUL-padded field. */
static inline struct bytes bytes_before_nul(struct bytes bytes)
{
    const uint8_t *nul = bytes.length ? memchr(bytes.data, 0, bytes.length) : NULL;
    return nul ? bytes_of(bytes.data, (size_t)(nul - bytes.data)) : bytes;
}

static inline bool bytes_are_zero(struct bytes bytes)
{
    for (size_t i = 0; i < bytes.length; i++) {
        if (bytes.data[i])
            return false;
    }
    return true;
}

#endif
