/* Writes rows that came from Perfetto, with the state that they need and no more. */
#ifndef FORMATS_PERFETTO_WRITING_REBUILD_H
#define FORMATS_PERFETTO_WRITING_REBUILD_H

#include "formats/perfetto/writing/bundles.h"

/* Where a recording goes. All but the first become machines of their own, which keeps their
 * sequences, tracks, threads and CPUs apart. */
struct packet_placement {
    uint32_t slot;  /* counts the recordings, from 0 */
    uint64_t shift; /* by which a merge has moved its rows, modulo 2^64 */
};

struct rebuilder {
    struct bundles bundles;
    struct map said;    /* by machine and subject: a hash of what has been written of it */
    struct buffer tree; /* entries of a process tree, which wait for more */
    struct written_sequence *tree_sequence;
    uint64_t tree_time;
};

enum {
    SLOT_SHIFT = 24 /* in the id of a sequence */
};

void rebuilder_release(struct rebuilder *rebuilder);

void rebuild_row(struct rebuilder *rebuilder, struct envelopes *envelopes,
                 struct packet_placement placement, const tbt_batch *batch,
                 const struct sample *row, const struct packet_source *source);

/* A packet that describes the whole trace. */
void rebuild_global(struct rebuilder *rebuilder, struct envelopes *envelopes,
                    struct packet_placement placement, const struct packet_source *source);

/* Writes all that waits. */
void rebuilder_flush(struct rebuilder *rebuilder, struct envelopes *envelopes);

#endif
