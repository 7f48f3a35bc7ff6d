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

/* Scratch space. Zero it before first use. */
struct binder {
    ARRAY(struct bound_entry) nodes;
    ARRAY(struct bound_entry) frames;
    ARRAY(uint32_t) path;
    struct map added_frames; /* by the frame that they were, and their mapping */
    struct map added_nodes;  /* by caller and frame */
    struct map completed;    /* epochs whose every mapping is in the batch */
    uint32_t last_added;
};

void binder_release(struct binder *binder);

/* Binds the samples that belong to `run`. A frame that has a mapping already keeps it, and so does
 * a sample that has a name. Lack of memory sets `batch->failed`. */
void binder_bind(struct binder *binder, const struct process_table *table, uint32_t run,
                 tbt_batch *batch);

#endif
