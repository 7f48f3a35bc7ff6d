/* The tracks that descriptors have declared.
 *
 * Those of processes, threads and counters are lasting: each is a state of the whole run. A program
 * may make any number of others, so those travel with the rows that stand on them, and are
 * forgotten when many have gone unused. */
#ifndef FORMATS_PERFETTO_READING_TRACKS_H
#define FORMATS_PERFETTO_READING_TRACKS_H

#include "libtrace/base/map.h"
#include "libtrace/base/wire.h"
#include "libtrace/model/items.h"

struct track {
    uint64_t uuid;
    uint64_t parent;
    uint64_t used;          /* when it last was, by the count of lookups */
    uint64_t unit;          /* of a counter */
    struct span descriptor; /* as a field of a packet; never incremental */
    uint32_t machine;
    uint32_t pid; /* ABSENT_ID unless its own descriptor says, like the next */
    uint32_t tid;
    uint32_t name; /* string, once somebody has asked */
    bool is_counter;
    bool is_incremental;
    bool is_placeholder;
};

/* A zeroed one has none. */
struct tracks {
    struct map numbers; /* by machine and uuid: the index in `of`, plus 1 */
    ARRAY(struct track) of;
    struct buffer bytes;
    uint64_t lookups;
    size_t kept_size; /* after the last forgetting */
    bool failed;
};

/* Where a track is, with its ancestors taken into account. */
struct track_place {
    uint32_t pid;
    uint32_t tid;
    bool is_lasting; /* it is, and so are they */
};

void tracks_release(struct tracks *tracks);

static inline bool track_is_lasting(const struct track *track)
{
    return track->pid != ABSENT_ID || track->is_counter;
}

/* Tracks are valid until the next declaration. */
static inline struct track *tracks_find(struct tracks *tracks, uint32_t machine, uint64_t uuid)
{
    uint64_t number = map_get(&tracks->numbers, machine, uuid);
    if (!number)
        return NULL;
    tracks->of.items[number - 1].used = ++tracks->lookups;
    return &tracks->of.items[number - 1];
}

/* NULL if the descriptor says nothing new. */
struct track *tracks_declare(struct tracks *tracks, uint32_t machine, struct bytes descriptor);

/* For a track that is used without a descriptor. NULL when out of memory. */
struct track *tracks_declare_unknown(struct tracks *tracks, uint32_t machine, uint64_t uuid);

struct track_place tracks_place(struct tracks *tracks, const struct track *track);

/* The fields of its descriptor, and the name among those. */
struct bytes tracks_descriptor(const struct tracks *tracks, const struct track *track);
struct bytes tracks_name(const struct tracks *tracks, const struct track *track);

/* Appends the descriptors of its ancestors and its own, each as a field of a packet. */
void tracks_put_lineage(struct tracks *tracks, const struct track *track, struct buffer *out);

#endif
