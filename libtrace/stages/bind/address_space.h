/* The mappings of one process, or of a kernel, through time. A zeroed space is empty.
 *
 * Changes must be made in time order. A lookup may ask about any time from the horizon that was
 * last given to space_prune. */
#ifndef LIBTRACE_STAGES_BIND_ADDRESS_SPACE_H
#define LIBTRACE_STAGES_BIND_ADDRESS_SPACE_H

#include "libtrace/model/batch.h"

/* A later mapping may cover part of an earlier one, which is then cut into pieces. This piece has
 * the addresses from `first` to `last`. Once it is covered too, `until` says when that happened. */
struct mapped_piece {
    struct mapping mapping;
    uint64_t first;
    uint64_t last;
    uint64_t until;
};

/* An epoch is a stretch of time in which the space does not change, so that the result of a lookup
 * can be used again. No two epochs of a job have the same number. */
struct epoch {
    uint64_t since;
    uint64_t number;
};

struct address_space {
    ARRAY(struct mapped_piece) current; /* still mapped, sorted by address */
    ARRAY(struct mapped_piece) retired; /* covered since, sorted by `until` */
    ARRAY(struct epoch) epochs;
};

void space_release(struct address_space *space);

/* These three are false when out of memory. */
bool space_mark_change(struct address_space *space, struct epoch epoch);
bool space_map(struct address_space *space, const struct mapping *mapping);
bool space_inherit(struct address_space *child, const struct address_space *parent, uint32_t pid,
                   uint64_t time);

/* NULL where nothing was mapped. The pointer lasts until the next change. */
const struct mapping *space_find(const struct address_space *space, uint64_t address,
                                 uint64_t time);

/* The number of the epoch at `time`. Narrows `range` to the times that have the same. */
uint64_t space_epoch(const struct address_space *space, uint64_t time, struct time_range *range);

/* Forgets what only lookups before `horizon` would need. */
void space_prune(struct address_space *space, uint64_t horizon);

#endif
