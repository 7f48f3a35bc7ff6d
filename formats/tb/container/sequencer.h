/* Puts the pool's chunks back into their files' order, has missing ones rebuilt, throws out those
 * that do not belong, and accounts for all of it. */
#ifndef FORMATS_TB_CONTAINER_SEQUENCER_H
#define FORMATS_TB_CONTAINER_SEQUENCER_H

#include "formats/tb/container/index.h"
#include "formats/tb/container/membership.h"
#include "formats/tb/container/pool.h"

/* Fill in the pool's session and scanners, and zero the rest. */
struct sequencer {
    struct chunk_pool pool;
    /* The chunks of the present segment that were delivered. A repair from parity needs them. */
    struct chunk_list used;
    struct member member;
    bool is_in_member;
    bool has_had_member;
    /* After sequencer_confine, the sequence number of the first chunk that is not to be read. */
    uint64_t last_sequence;
};

/* A chunk in its right place, as sequencer_next hands it out. */
struct delivery {
    const struct chunk *chunk; /* valid until the next call */
    bool starts_member;
    bool follows_loss;
};

void sequencer_release(struct sequencer *sequencer);

/* Reads only from the segment `first` up to `end`, or to the file's end if that is NULL. */
void sequencer_confine(struct sequencer *sequencer, uint64_t file_id,
                       const struct segment_entry *first, const struct segment_entry *end);

/* Fills `delivery` if it gives SCAN_CHUNK. Any damage that it meets is added to `losses`. */
enum scan sequencer_next(struct sequencer *sequencer, struct delivery *delivery, tbt_batch *losses);

#endif
