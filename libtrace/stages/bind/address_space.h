/* The mappings of one process, or of a kernel, through time. A zeroed space is empty.
 *
 * Changes must be made in time order. A lookup may ask about any time from the horizon that was
 * last given to space_prune. */
#ifndef LIBTRACE_STAGES_BIND_ADDRESS_SPACE_H
#define LIBTRACE_STAGES_BIND_ADDRESS_SPACE_H

#include "libtrace/stages/bind/piece_tree.h"

/* An epoch is a stretch of time in which the space does not change, so that the result of a lookup
 * can be used again. No two epochs of a job have the same number. */
struct epoch {
    uint64_t since;
    uint64_t number;
};

struct address_space {
    struct piece_node *current;         /* still mapped */
    ARRAY(struct mapped_piece) retired; /* covered since, sorted by `until` */
    ARRAY(struct epoch) epochs;

    /* Pieces of an earlier generation are inherited. They count as this process's from its fork. */
    uint64_t generation;
    uint64_t forked;
    uint32_t pid;
};

void space_release(struct address_space *space);

/* These two are false when out of memory. */
bool space_mark_change(struct address_space *space, struct epoch epoch);
bool space_map(struct address_space *space, const struct mapping *mapping);

/* The child must have no mappings yet. */
void space_inherit(struct address_space *child, const struct address_space *parent, uint32_t pid,
                   uint64_t time);

/* False where nothing was mapped. */
bool space_find(const struct address_space *space, uint64_t address, uint64_t time,
                struct mapped_piece *found);

/* Adds all that was mapped at `time` to the batch's mappings. */
void space_list(const struct address_space *space, uint64_t time, tbt_batch *batch);

/* The number of the epoch at `time`. Narrows `range` to the times that have the same. */
uint64_t space_epoch(const struct address_space *space, uint64_t time, struct time_range *range);

/* Forgets what only lookups before `horizon` would need. */
void space_prune(struct address_space *space, uint64_t horizon);

#endif
