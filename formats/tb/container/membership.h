/* An input may hold several .tb files in a row, as after `cat`; each is called a member. This tells
 * the start of a new member from a piece of another file that damage has put into the input. */
#ifndef FORMATS_TB_CONTAINER_MEMBERSHIP_H
#define FORMATS_TB_CONTAINER_MEMBERSHIP_H

#include "formats/tb/container/pool.h"

/* Where the next chunk of a file is expected. */
struct position {
    uint64_t sequence;
    uint64_t offset;
    uint64_t ordinal;
};

/* What is known of the chunks that have been missing since the last one that was found. */
struct gap {
    uint64_t length;
    uint64_t lost_samples;
    uint64_t time; /* the latest before it */
    bool has_lost_data;
    bool has_rebuilt;
};

/* One of the files that an input holds in a row. */
struct member {
    uint64_t id;
    struct position next;
    /* Whether `checksum` is known. The next chunk repeats it, as that of the chunk before. */
    bool is_linked;
    uint32_t checksum;
    uint64_t size; /* of its chunks so far */
    uint64_t time; /* the latest so far */
    bool is_closing;
    uint64_t segment; /* of the last chunk */
    uint8_t kind;
    uint64_t resumed_at; /* the sequence number after the last real loss */
    /* The offset, plus 1, of the last segment whose parity was tried, or 0 if none was. */
    uint64_t tried_segment;
    /* The input in which the last chunk was found, and the offset at which it ended there. */
    const struct input *input;
    uint64_t input_offset;
    struct gap gap;
};

/* True if the pool's first chunk starts a new member, and false if it is a stray piece. This may
 * read ahead. `previous` is the member before, or NULL at the start of the input. */
bool first_chunk_starts_member(struct chunk_pool *pool, const struct member *previous);

#endif
