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
};

/* Zero it, and set `rules`, which it then owns. */
struct stack_walker {
    struct frame_rules *rules;
    struct absentees absentees;
    struct mapping_index index;
    ARRAY(uint32_t) binaries;   /* by mapping: 1 more than its binary's number, once asked for */
    ARRAY(struct frame) frames; /* innermost first */
};

void walker_release(struct stack_walker *walker);

/* Call it before the first walk in each batch. False when out of memory. */
bool walker_enter(struct stack_walker *walker, const tbt_batch *batch);

/* Appends the sample's user frames to `frames`; lack of memory is marked in the catalog.
 * A caller's address is that of its call's last byte, which is in the right function even where
 * the call never returns. */
enum walk_end walker_walk(struct stack_walker *walker, const struct sample *sample,
                          struct machine *machine);

#endif
