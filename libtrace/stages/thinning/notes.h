/* Small notes on the rows of a timeline, sorted in bounded memory. Thinning goes over a timeline
 * several times, and does so on these, so that the rows themselves are never sorted or copied.
 *
 * Failures are recorded in the session, and reading then ends early. */
#ifndef LIBTRACE_STAGES_THINNING_NOTES_H
#define LIBTRACE_STAGES_THINNING_NOTES_H

#include "libtrace/model/batch.h"

/* Notes come out by track, then by time, then the longer first, and then by row. */
struct note {
    uint64_t track; /* what the row belongs to, such as a thread or a chain */
    uint64_t time;
    uint64_t end;
    uint64_t row; /* counts the timeline's rows from 0, as they came */
    union {
        uint64_t end_row; /* of a span that has two rows; ABSENT if it never ends */
        uint64_t chain;   /* of a flow's step, while its track is the thread */
        double value;     /* of a counter */
        double rank;      /* what has a higher one is kept longer */
    };
    uint32_t name; /* string */
    uint16_t shape;
    bool binds_to_next; /* the step of a flow belongs to the next span, not the one around it */
};

static inline bool note_is_unfinished(const struct note *span)
{
    return span->shape == SHAPE_BEGIN && span->end_row == ABSENT;
}

/* A sorted sequence of notes in the temporary file. */
struct note_run {
    struct note *next; /* in its share of the memory */
    struct note *end;
    uint64_t first; /* counted in notes, as are the next two */
    uint64_t count;
    uint64_t loaded;
};

/* Zero it and set the session before use. */
struct notes {
    tbt_session *session;
    uint64_t count;
    ARRAY(struct note) memory;
    ARRAY(struct note_run) runs;
    ARRAY(struct note_run *) heap; /* the runs that are being read, the earliest at the top */
    size_t given;                  /* from memory, while there is no file */
    struct note current;
    int descriptor;
    bool has_file;
    bool is_sealed;
};

void notes_release(struct notes *notes);
void notes_add(struct notes *notes, const struct note *note);

/* Starts reading, or starts it again. Nothing can be added afterwards. */
void notes_rewind(struct notes *notes);

/* The next note, until the next call; NULL after the last. */
const struct note *notes_next(struct notes *notes);

/* A number above 0 and up to 1 that looks random, but depends only on the seed and the key. */
static inline double notes_chance(const struct notes *notes, uint64_t key)
{
    return (double)((hash_pair(key, notes->session->settings.seed) >> 11) + 1) * 0x1p-53;
}

#endif
