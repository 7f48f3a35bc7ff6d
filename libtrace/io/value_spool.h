/* A column of numbers and texts that have to wait: in memory while it is small, and in a temporary
 * file past that. All is put first, and then read, from any place that was noted.
 *
 * A failure fails the session, and reading then gives zeros. Set `session`, and zero the rest. */
#ifndef LIBTRACE_IO_VALUE_SPOOL_H
#define LIBTRACE_IO_VALUE_SPOOL_H

#include "libtrace/session/session.h"

struct value_spool {
    tbt_session *session;
    uint64_t count; /* of values put */

    /* The rest is private. */
    struct buffer held; /* what has yet to be stored; later, what has been loaded */
    uint64_t start;     /* the place of that */
    size_t taken;
    uint64_t size;
    int descriptor;
    bool has_file;
    bool is_read;
};

void value_spool_release(struct value_spool *spool);

/* Small numbers take little room. */
void value_spool_put(struct value_spool *spool, uint64_t number);
void value_spool_put_text(struct value_spool *spool, struct bytes text);

/* The place of the next value to be put. */
static inline uint64_t value_spool_place(const struct value_spool *spool)
{
    return spool->size;
}

/* Ends the putting, and has reading go on from that place; the first is 0. */
void value_spool_seek(struct value_spool *spool, uint64_t place);

/* Each takes what its twin has put; 0 or empty past the end. A text lasts until the next call. */
uint64_t value_spool_take(struct value_spool *spool);
struct bytes value_spool_take_text(struct value_spool *spool);

#endif
