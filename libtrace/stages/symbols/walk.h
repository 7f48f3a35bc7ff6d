/* Walks one snapshot from its innermost frame outwards. */
#ifndef LIBTRACE_STAGES_SYMBOLS_WALK_H
#define LIBTRACE_STAGES_SYMBOLS_WALK_H

#include "libtrace/stages/symbols/absentees.h"
#include "libtrace/stages/symbols/frame_rules.h"
#include "libtrace/stages/symbols/mapping_index.h"

enum walk_end {
    WALK_COMPLETE,
    WALK_OUT_OF_STACK, /* the snapshot ends before the stack does */
    WALK_NO_BINARY,
    WALK_STUCK,
    WALK_END_COUNT,
    WALK_UNOPENED = WALK_END_COUNT, /* no end: call walker_open, and walk again */
};

/* What is known of the binary of one of the batch's mappings. */
struct mapped_binary {
    uint32_t number;   /* 1 more than frame_rules_open gives; 0 until it is needed */
    uint32_t stranded; /* walks that ended for want of it */
    bool is_file;
};

/* Zero it, and set `rules`, which it then owns. */
struct stack_walker {
    struct frame_rules *rules;
    struct absentees absentees;
    struct mapping_index index;
    tbt_batch *batch;
    ARRAY(struct mapped_binary) binaries; /* by mapping */
    struct map opened;                    /* the same across batches; it may be cleared */
    uint32_t unopened;                    /* the mapping at which a walk has had to stop */
    ARRAY(struct frame) frames;           /* innermost first */
};

void walker_release(struct stack_walker *walker);

/* Call these before and after the walks in each batch. The first is false when out of memory. */
bool walker_enter(struct stack_walker *walker, tbt_batch *batch);
void walker_leave(struct stack_walker *walker);

/* Appends the sample's user frames to `frames`; lack of memory is marked in the batch. It does not
 * touch the session, so another thread may call it. A caller's address is that of its call's last
 * byte, which is in the right function even where the call never returns. */
enum walk_end walker_walk(struct stack_walker *walker, uint64_t run_id, const struct sample *sample,
                          struct machine *machine);

/* Opens the binary for which a walk has given WALK_UNOPENED. */
void walker_open(struct stack_walker *walker);

#endif
