/* Lays payloads out as the chunks and segments of a file, with parity and a footer. */
#ifndef FORMATS_TB_CONTAINER_FRAMER_H
#define FORMATS_TB_CONTAINER_FRAMER_H

#include "formats/tb/container/index.h"
#include "libtrace/io/output.h"

/* Set `output` and `id_seed`, and zero the rest. */
struct framer {
    struct output *output;
    uint64_t id_seed;
    struct chunk_header last; /* the previous chunk's */
    uint64_t chunk_count;
    uint64_t segment_offset;
    /* The bytes of the unfinished segment, from which its parity will be made. */
    struct buffer segment;
    size_t largest_chunk;
    /* Where each segment lies, for the index. */
    struct segment_list places;
};

void framer_release(struct framer *framer);

/* Writes one chunk. The caller sets the kind, flags, sample count and time range in `header`. After
 * a restatement (the chunk that repeats what its segment defines) this also writes the parity,
 * which ends the segment. After an index it also writes the footer. */
TBT_MUST_CHECK tbt_status framer_put(struct framer *framer, struct chunk_header header,
                                     struct bytes payload);

#endif
