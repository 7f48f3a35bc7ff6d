/* The mappings of one process through time. */
#include "libtrace/stages/bind/address_space.h"

void space_release(struct address_space *space)
{
    piece_tree_release(space->current);
    space->current = NULL;
    ARRAY_RELEASE(&space->retired);
    ARRAY_RELEASE(&space->epochs);
}

bool space_mark_change(struct address_space *space, struct epoch epoch)
{
    /* A record that comes too late changes the present epoch, whose samples are still to come. */
    if (space->epochs.count && ARRAY_LAST(&space->epochs)->since >= epoch.since) {
        ARRAY_LAST(&space->epochs)->number = epoch.number;
        return true;
    }
    return ARRAY_PUSH(&space->epochs, epoch);
}

/* A current piece as this space sees it. */
static struct mapped_piece adopt(const struct address_space *space,
                                 const struct mapped_piece *piece)
{
    struct mapped_piece own = *piece;
    if (own.generation == space->generation)
        return own;
    own.generation = space->generation;
    own.mapping.pid = space->pid;
    own.mapping.since = space->forked;
    /* With equal times, the pieces of overlapping mappings could no longer be told apart. */
    own.mapping.offset += own.first - own.mapping.start;
    own.mapping.start = own.first;
    own.mapping.length = own.last - own.first + 1;
    return own;
}

/* Takes from a current piece what `added` covers. */
static bool cover(struct address_space *space, struct mapped_piece old,
                  const struct mapped_piece *added)
{
    struct mapped_piece below = old, covered = old, above = old;
    below.last = added->first - 1;
    covered.first = MAX(old.first, added->first);
    covered.last = MIN(old.last, added->last);
    covered.until = added->mapping.since;
    above.first = added->last + 1;
    return piece_tree_remove(&space->current, old.last) &&
           (old.first >= added->first || piece_tree_add(&space->current, &below)) &&
           (old.last <= added->last || piece_tree_add(&space->current, &above)) &&
           (old.mapping.since >= covered.until || ARRAY_PUSH(&space->retired, covered));
}

bool space_map(struct address_space *space, const struct mapping *mapping)
{
    if (mapping->length == 0)
        return true;
    struct mapped_piece added = {*mapping, mapping->start,
                                 mapping->start + MIN(mapping->length - 1, ~mapping->start), ABSENT,
                                 space->generation};
    for (;;) {
        const struct mapped_piece *old = piece_tree_reaching(space->current, added.first);
        if (!old || old->first > added.last)
            return piece_tree_add(&space->current, &added);
        if (!cover(space, adopt(space, old), &added))
            return false;
    }
}

void space_inherit(struct address_space *child, const struct address_space *parent, uint32_t pid,
                   uint64_t time)
{
    child->current = piece_tree_share(parent->current);
    child->generation = parent->generation + 1;
    child->forked = time;
    child->pid = pid;
}

/* How many pieces had been covered by `time`. */
static size_t retired_by(const struct address_space *space, uint64_t time)
{
    return ARRAY_COUNT_WHILE(piece, &space->retired, piece->until <= time);
}

bool space_find(const struct address_space *space, uint64_t address, uint64_t time,
                struct mapped_piece *found)
{
    /* Only a newer mapping retires one, so where there is none now there never was any. */
    const struct mapped_piece *piece = piece_tree_reaching(space->current, address);
    if (!piece || piece->first > address)
        return false;
    *found = adopt(space, piece);
    if (found->mapping.since <= time)
        return true;
    for (size_t i = retired_by(space, time); i < space->retired.count; i++) {
        piece = &space->retired.items[i];
        if (piece->first <= address && address <= piece->last && piece->mapping.since <= time &&
            time < piece->until) {
            *found = *piece;
            return true;
        }
    }
    return false;
}

struct piece_listing {
    const struct address_space *space;
    uint64_t time;
    tbt_batch *batch;
};

static void list_piece(void *context, const struct mapped_piece *piece)
{
    const struct piece_listing *listing = context;
    struct mapping mapping = adopt(listing->space, piece).mapping;
    if (mapping.since <= listing->time)
        batch_add_mapping(listing->batch, &mapping);
}

void space_list(const struct address_space *space, uint64_t time, tbt_batch *batch)
{
    ARRAY_EACH(piece, &space->retired) {
        if (piece->mapping.since <= time && time < piece->until)
            batch_add_mapping(batch, &piece->mapping);
    }
    piece_tree_walk(space->current, list_piece, &(struct piece_listing){space, time, batch});
}

/* How many epochs have begun by `time`. */
static size_t epochs_by(const struct address_space *space, uint64_t time)
{
    return ARRAY_COUNT_WHILE(epoch, &space->epochs, epoch->since <= time);
}

uint64_t space_epoch(const struct address_space *space, uint64_t time, struct time_range *range)
{
    size_t begun = epochs_by(space, time);
    if (begun < space->epochs.count)
        range->last = MIN(range->last, space->epochs.items[begun].since - 1);
    if (begun == 0)
        return 0;
    range->first = MAX(range->first, space->epochs.items[begun - 1].since);
    return space->epochs.items[begun - 1].number;
}

void space_prune(struct address_space *space, uint64_t horizon)
{
    size_t past = 0;
    while (past < space->retired.count && space->retired.items[past].until <= horizon)
        past++;
    ARRAY_REMOVE(&space->retired, 0, past);
    size_t begun = epochs_by(space, horizon);
    ARRAY_REMOVE(&space->epochs, 0, begun ? begun - 1 : 0);
}
