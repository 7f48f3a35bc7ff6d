/* The tracks of threads, on which spans have to nest, and the ends that are still to be written.
 *
 * A span that would outlast the one it starts in goes to a further track of its thread. Where one
 * of the two is a begin, whose end was not known in time, the inner one is written in two pieces.
 */
#ifndef FORMATS_PERFETTO_WRITING_LANES_H
#define FORMATS_PERFETTO_WRITING_LANES_H

#include "formats/perfetto/writing/composer.h"

struct lane_span {
    uint64_t end;         /* ABSENT for a begin */
    uint64_t cpu_time_us; /* at its end; 0 if that is not known */
    uint32_t name;        /* strings */
    uint32_t category;
    struct row_changes changes;
    /* One event has its start and its length, which saves a packet. That takes whole microseconds.
     */
    bool is_one_event;
};

struct lanes {
    struct map numbers; /* by pid and tid: the index of the thread's first lane, plus 1 */
    struct map names;   /* by pid, and tid or ABSENT: what the descriptor has */
    ARRAY(struct lane) of;
    ARRAY(struct due_end) due; /* a heap */
};

void lanes_release(struct lanes *lanes);

/* The track of a process, or of a thread if there is a tid. A name that is not 0 renames it. */
uint64_t lanes_track(struct lanes *lanes, struct composer *composer, uint32_t pid, uint32_t tid,
                     uint32_t name);

/* Writes the ends before `time`. Times must not go back. */
void lanes_advance(struct lanes *lanes, struct composer *composer, uint64_t time);

/* These are for rows on a thread. They write what has to come first, and give the track for the
 * caller to write the row's event on. The first may shorten the span, and sets `is_one_event`. */
uint64_t lanes_begin(struct lanes *lanes, struct composer *composer, const tbt_batch *batch,
                     const struct sample *row, struct lane_span *span);
uint64_t lanes_instant(struct lanes *lanes, struct composer *composer, const tbt_batch *batch,
                       const struct sample *row);

/* 0 if nothing has begun. Once the end is written, lanes_resume must follow. */
uint64_t lanes_end(struct lanes *lanes, struct composer *composer, const tbt_batch *batch,
                   const struct sample *row);
void lanes_resume(struct lanes *lanes, struct composer *composer, const struct sample *row);

#endif
