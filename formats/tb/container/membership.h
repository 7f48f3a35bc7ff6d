/* Tells a file that follows another, as after `cat`, from a piece of one that has strayed in. */
#ifndef FORMATS_TB_CONTAINER_MEMBERSHIP_H
#define FORMATS_TB_CONTAINER_MEMBERSHIP_H

#include "formats/tb/container/pool.h"

/* Where the next chunk of a file is expected. */
struct position {
    uint64_t sequence;
    uint64_t offset;
    uint64_t ordinal;
};

/* Chunks that were not found in the input, since the last that was. */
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
    bool is_linked; /* `checksum` is that of the chunk before the next */
    uint32_t checksum;
    uint64_t size; /* of its chunks so far */
    uint64_t time; /* the latest so far */
    bool is_closing;
    uint64_t segment; /* of the last chunk */
    uint8_t kind;
    uint64_t resumed_at;       /* the sequence number after the last real loss */
    uint64_t tried_segment;    /* whose parity has been tried, plus 1 */
    const struct input *input; /* of the last chunk that was found there, and where that ended */
    uint64_t input_offset;
    struct gap gap;
};

/* Whether the file of the pool's first chunk is to be read. `previous` is NULL at the start. */
bool first_chunk_starts_member(struct chunk_pool *pool, const struct member *previous);

#endif
