/* The mappings of one process through time. */
#include "libtrace/stages/bind/address_space.h"

void space_release(struct address_space *space)
{
    ARRAY_RELEASE(&space->current);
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

/* The index of the first current piece that ends at or after `address`. */
static size_t first_reaching(const struct address_space *space, uint64_t address)
{
    return ARRAY_COUNT_WHILE(piece, &space->current, piece->last < address);
}

bool space_map(struct address_space *space, const struct mapping *mapping)
{
    if (mapping->length == 0)
        return true;
    struct mapped_piece added = {*mapping, mapping->start,
                                 mapping->start + MIN(mapping->length - 1, ~mapping->start),
                                 ABSENT};
    size_t first = first_reaching(space, added.first);
    size_t end = first;
    while (end < space->current.count && space->current.items[end].first <= added.last)
        end++;
    if (!ARRAY_RESERVE(&space->current, 2) || !ARRAY_RESERVE(&space->retired, end - first))
        return false;

    struct mapped_piece *current = space->current.items;
    struct mapped_piece replacement[3];
    size_t count = 0;
    if (end > first && current[first].first < added.first) {
        replacement[count] = current[first];
        replacement[count++].last = added.first - 1;
    }
    replacement[count++] = added;
    if (end > first && current[end - 1].last > added.last) {
        replacement[count] = current[end - 1];
        replacement[count++].first = added.last + 1;
    }
    for (size_t i = first; i < end; i++) {
        if (current[i].mapping.since < mapping->since)
            space->retired.items[space->retired.count++] =
                (struct mapped_piece){current[i].mapping, MAX(current[i].first, added.first),
                                      MIN(current[i].last, added.last), mapping->since};
    }
    memmove(current + first + count, current + end, (space->current.count - end) * sizeof *current);
    memcpy(current + first, replacement, count * sizeof *current);
    space->current.count += count - (end - first);
    return true;
}

bool space_inherit(struct address_space *child, const struct address_space *parent, uint32_t pid,
                   uint64_t time)
{
    if (!ARRAY_RESERVE(&child->current, parent->current.count))
        return false;
    ARRAY_EACH(piece, &parent->current) {
        struct mapped_piece *copy = &child->current.items[child->current.count++];
        *copy = *piece;
        copy->mapping.pid = pid;
        copy->mapping.since = time;
        /* With equal times, the pieces of overlapping mappings could no longer be told apart. */
        copy->mapping.offset += piece->first - piece->mapping.start;
        copy->mapping.start = piece->first;
        copy->mapping.length = piece->last - piece->first + 1;
    }
    return true;
}

const struct mapping *space_find(const struct address_space *space, uint64_t address, uint64_t time)
{
    /* Only a newer mapping retires one, so where there is none now there never was any. */
    size_t index = first_reaching(space, address);
    if (index == space->current.count || space->current.items[index].first > address)
        return NULL;
    if (space->current.items[index].mapping.since <= time)
        return &space->current.items[index].mapping;
    for (size_t i = space->retired.count; i > 0 && space->retired.items[i - 1].until > time; i--) {
        const struct mapped_piece *piece = &space->retired.items[i - 1];
        if (piece->first <= address && address <= piece->last && piece->mapping.since <= time)
            return &piece->mapping;
    }
    return NULL;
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
