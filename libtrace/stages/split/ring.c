/* Recovery and retention. Each step leaves a directory that the next start can go on from. */
#include "libtrace/stages/split/ring.h"

#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#include "libtrace/io/file.h"
#include "libtrace/io/guard.h"

static tbt_status remove_part(tbt_session *session, const char *path, const struct stat *file)
{
    TRY(guard_remove_earlier(session, path, file));
    mark_forget_part(path, file);
    return TBT_OK;
}

static tbt_status add_part(struct ring *ring, tbt_session *session, struct ring_part part)
{
    ring->size += (uint64_t)part.file.st_size;
    return ARRAY_PUSH(&ring->parts, part) ? TBT_OK : session_out_of_memory(session);
}

tbt_status ring_add(struct ring *ring, tbt_session *session, const char *path)
{
    struct ring_part part = {.path = path};
    if (lstat(path, &part.file) != 0 || !S_ISREG(part.file.st_mode))
        return TBT_OK;
    if (mark_says_just_finished(path, &part.file))
        mark_part(session, path, &part.file,
                  &(struct part_facts){true, NO_TIME_RANGE, NO_TIME_RANGE, 0});
    if (!mark_says_part(path, &part.file)) {
        session_warn(session,
                     "%s is not known to be a part that tbtool wrote, so it is never deleted",
                     path);
        return TBT_OK;
    }
    part.facts = mark_read_facts(path, &part.file);
    return add_part(ring, session, part);
}

static tbt_status replace_draft(struct ring *ring, tbt_session *session,
                                const struct earlier_part *draft, const char *path,
                                draft_salvager *salvage)
{
    struct extent extent = NO_EXTENT;
    uint64_t samples = 0;
    struct stat file;
    tbt_status status =
        draft->file.st_size ? salvage(session, draft->path, path, &extent, &samples) : TBT_OK;
    if (status == TBT_UNUSABLE) {
        session_warn(session, "%s was left unfinished, and cannot be salvaged; it stays as it is",
                     draft->path);
        return add_part(ring, session, (struct ring_part){draft->path, draft->file, NO_PART_FACTS});
    }
    TRY(status);
    if (samples && lstat(path, &file) == 0) {
        struct part_facts facts = part_facts_of(&extent, true);
        mark_part(session, path, &file, &facts);
        session_note(session, "%s was left unfinished; %" PRIu64 " sample%s salvaged", draft->path,
                     samples, samples == 1 ? " was" : "s were");
        ring->salvaged++;
        TRY(ring_add(ring, session, path));
    }
    return remove_part(session, draft->path, &draft->file);
}

static tbt_status resume_draft(struct ring *ring, tbt_session *session,
                               const struct earlier_part *draft, const char *path,
                               draft_salvager *salvage)
{
    struct stat file;
    if (lstat(path, &file) == 0 || bytes_end_with(bytes_of_text(draft->path), REWRITE_ENDING)) {
        session_warn(session, "%s stays unfinished; 'tbtool salvage' makes a sound file of it",
                     draft->path);
        return TBT_OK;
    }
    int descriptor = file_open_regular(draft->path);
    if (descriptor < 0)
        return session_fail_errno(session, draft->path, "open");
    /* The lock tells readers that the missing end is being seen to. */
    flock(descriptor, LOCK_EX);
    tbt_status status = replace_draft(ring, session, draft, path, salvage);
    close(descriptor);
    return status;
}

/* A split of a file publishes nothing until all is written, and its input can be read again. */
static bool is_of_unfinished_file_split(const struct earlier_part *part, const char *finished)
{
    return bytes_end_with(bytes_of_text(finished), DRAFT_ENDING) ||
           mark_says_part(part->path, &part->file);
}

static tbt_status resume_file(struct ring *ring, tbt_session *session,
                              const struct earlier_part *part, draft_salvager *salvage)
{
    const char *finished = part_name_finished(session, part->path);
    TRY(session_check(session));
    if (!part->is_ours)
        return TBT_OK;
    if (!finished)
        return ring_add(ring, session, part->path);
    if (part_is_superseded(session, part->path) || is_of_unfinished_file_split(part, finished))
        return remove_part(session, part->path, &part->file);
    return resume_draft(ring, session, part, finished, salvage);
}

/* By their names, a part comes before its rewrite, and that before its draft. */
tbt_status ring_resume(struct ring *ring, tbt_session *session, const struct earlier_parts *earlier,
                       draft_salvager *salvage)
{
    ARRAY_EACH(part, &earlier->of)
        TRY(resume_file(ring, session, part, salvage));
    return TBT_OK;
}

/* Goes by the best clock that the two have in common. */
static uint64_t age_of(const struct ring_part *part, const struct ring_part *newest)
{
    uint64_t then = file_date(part->file.st_mtim), now = file_date(newest->file.st_mtim);
    if (part->facts.wall.last != ABSENT && newest->facts.wall.last != ABSENT) {
        then = part->facts.wall.last;
        now = newest->facts.wall.last;
    } else if (part->facts.time.last != ABSENT && newest->facts.time.last != ABSENT &&
               part->facts.recording == newest->facts.recording) {
        then = part->facts.time.last;
        now = newest->facts.time.last;
    }
    return now - MIN(now, then);
}

static bool is_surplus(const struct ring *ring, const struct settings *settings,
                       const struct ring_part *part, uint64_t draft_size)
{
    return (settings->keep_size && ring->size + draft_size > settings->keep_size) ||
           (settings->keep_time && age_of(part, ARRAY_LAST(&ring->parts)) > settings->keep_time);
}

static bool is_still_own(const struct ring_part *part)
{
    struct stat file;
    return lstat(part->path, &file) == 0 && is_same_file(&file, &part->file) &&
           (mark_says_part(part->path, &file) || mark_says_unfinished(part->path, &file));
}

/* A part that has been moved away or changed since is the user's, and takes none of the room. */
static void forget_taken_parts(struct ring *ring)
{
    size_t kept = 0;
    ARRAY_EACH(part, &ring->parts) {
        if (is_still_own(part))
            ring->parts.items[kept++] = *part;
        else
            ring->size -= (uint64_t)part->file.st_size;
    }
    ring->parts.count = kept;
}

tbt_status ring_trim(struct ring *ring, tbt_session *session, uint64_t draft_size)
{
    const struct settings *settings = &session->settings;
    if (ring->parts.count < 2 || !is_surplus(ring, settings, ring->parts.items, draft_size))
        return TBT_OK;
    forget_taken_parts(ring);
    size_t gone = 0;
    for (; gone + 1 < ring->parts.count; gone++) {
        const struct ring_part *part = &ring->parts.items[gone];
        if (!is_surplus(ring, settings, part, draft_size))
            break;
        TRY(remove_part(session, part->path, &part->file));
        ring->size -= (uint64_t)part->file.st_size;
    }
    ring->deleted += gone;
    ring->parts.count -= gone;
    memmove(ring->parts.items, ring->parts.items + gone,
            ring->parts.count * sizeof *ring->parts.items);
    return TBT_OK;
}
