/* Binds the samples of one batch against a process table. */
#ifndef LIBTRACE_STAGES_BIND_BINDER_H
#define LIBTRACE_STAGES_BIND_BINDER_H

#include "libtrace/stages/bind/process_table.h"

/* What a node or a frame turned into when it was last looked at. */
struct bound_entry {
    uint64_t epoch;
    uint32_t result;
    bool is_claimed; /* a frame that has been given a mapping, or none, in place */
};

/* Scratch space. Zero it before first use. */
struct binder {
    ARRAY(struct bound_entry) nodes;
    ARRAY(struct bound_entry) frames;
    ARRAY(uint32_t) path;
    struct map added_frames; /* by the frame that they were, and their mapping */
    struct map added_nodes;  /* by caller and frame */
    struct map completed;    /* epochs whose every mapping is in the batch */
    const struct mapping *last_found;
    uint32_t last_added;
};

void binder_release(struct binder *binder);

/* Binds the samples of `run`; what has a mapping or a name already keeps it. Failures mark the
 * batch. */
void binder_bind(struct binder *binder, const struct process_table *table, uint32_t run,
                 tbt_batch *batch);

#endif
