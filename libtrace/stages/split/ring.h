/* A ring is a directory of parts that a later split goes on with, and whose oldest parts it
 * deletes. Its parts are those that carry their mark, and no file that only looks like one. */
#ifndef LIBTRACE_STAGES_SPLIT_RING_H
#define LIBTRACE_STAGES_SPLIT_RING_H

#include "libtrace/io/mark.h"
#include "libtrace/stages/split/earlier_parts.h"

/* Writes what can be read of a draft as `part`. With no sample in it, this writes nothing.
 * TBT_UNUSABLE says that it cannot be read at all, and does not fail the session. */
typedef tbt_status draft_salvager(tbt_session *session, const char *draft, const char *part,
                                  struct extent *extent, uint64_t *samples);

struct ring_part {
    const char *path; /* lives as long as the session */
    struct stat file;
    struct part_facts facts;
};

/* A zeroed one has no parts. */
struct ring {
    ARRAY(struct ring_part) parts; /* the oldest first */
    uint64_t size;
    uint64_t deleted;
    uint64_t salvaged;
};

static inline bool settings_ask_for_ring(const struct settings *settings)
{
    return settings->appends || settings->keep_size || settings->keep_time;
}

/* Takes over the parts in a locked directory, after turning what a crash left into parts. */
TBT_MUST_CHECK tbt_status ring_resume(struct ring *ring, tbt_session *session,
                                      const struct earlier_parts *earlier, draft_salvager *salvage);

/* Adds the newest part, which has been marked. */
TBT_MUST_CHECK tbt_status ring_add(struct ring *ring, tbt_session *session, const char *path);

/* Deletes the parts that --keep has no room for beside a draft of this size, but never the newest.
 */
TBT_MUST_CHECK tbt_status ring_trim(struct ring *ring, tbt_session *session, uint64_t draft_size);

#endif
