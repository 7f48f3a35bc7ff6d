/* Binds the samples of one batch: looks up each frame's mapping and each thread's name in a process
 * table, at the time of the sample. */
#ifndef LIBTRACE_STAGES_BIND_BINDER_H
#define LIBTRACE_STAGES_BIND_BINDER_H

#include "libtrace/stages/bind/process_table.h"

/* Remembers that, in `epoch`, a stack node or a frame was bound as the one numbered `result`. */
struct bound_entry {
    uint64_t epoch;
    uint32_t result;
    /* The frame itself holds the result of its first lookup, so a different result needs a copy. */
    bool is_claimed;
};

/* Addresses of one mode that a recent lookup has shown to have one mapping in `epoch`. */
struct bound_stretch {
    uint64_t epoch;
    uint64_t first;
    uint64_t last;
    uint32_t mapping;
    uint8_t mode;
};

enum {
    BOUND_STRETCHES = 4
};

/* Zero it before first use. */
struct binder {
    const struct process_table *table;
    tbt_batch *batch;

    /* The rest is private. */
    uint32_t run;
    ARRAY(struct bound_event) events;
    ARRAY(struct bound_entry) nodes;
    ARRAY(struct bound_entry) frames;
    ARRAY(uint32_t) path;
    struct map added_frames; /* by the frame that they were, and their mapping */
    struct map added_nodes;  /* by caller and frame */
    struct map completed;    /* epochs whose every mapping is in the batch */
    struct bound_stretch recent[BOUND_STRETCHES];
    size_t lookups;
};

void binder_release(struct binder *binder);

/* Makes it ready to bind those of the batch's samples that belong to `run`. */
void binder_prepare(struct binder *binder, const struct process_table *table, uint32_t run,
                    tbt_batch *batch);

/* Touches only the batch, and reads the table, so another thread may do it. A frame that has a
 * mapping already keeps it, and so does a sample that has a name. Lack of memory marks the batch.
 */
void binder_bind(struct binder *binder);

#endif
