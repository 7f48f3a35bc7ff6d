/* Puts the pool's chunks back into their files' order, has missing ones rebuilt, throws out those
 * that do not belong, and accounts for all of it. */
#ifndef FORMATS_TB_SEQUENCER_H
#define FORMATS_TB_SEQUENCER_H

#include "formats/tb/index.h"
#include "formats/tb/pool.h"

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

/* Fill in the pool's session and scanners, and zero the rest. */
struct sequencer {
    struct chunk_pool pool;
    struct chunk_list used; /* of the present segment, for its parity */
    struct member member;
    bool is_in_member;
    bool has_had_member;
    uint64_t last_sequence; /* plus 1, where only a part of the file is read */
};

struct delivery {
    const struct chunk *chunk; /* until the next call */
    bool starts_member;
    bool follows_loss;
};

void sequencer_release(struct sequencer *sequencer);

/* Reads only from the segment `first` up to `end`, or to the file's end if that is NULL. */
void sequencer_confine(struct sequencer *sequencer, uint64_t file_id,
                       const struct segment_entry *first, const struct segment_entry *end);

/* Adds what it finds wrong to `losses`. */
enum scan sequencer_next(struct sequencer *sequencer, struct delivery *delivery, tbt_batch *losses);

#endif
