/* What thinning decides: a note for each row that stays. Its track is the row's number, so that
 * verdicts come out in the order of the rows. */
#ifndef LIBTRACE_STAGES_THINNING_VERDICT_H
#define LIBTRACE_STAGES_THINNING_VERDICT_H

#include "libtrace/stages/thinning/notes.h"

/* Keeps a row as it is. `verdicts` may be NULL, where rows are only counted. */
static inline void verdict_keep(struct notes *verdicts, uint64_t row)
{
    if (verdicts)
        notes_add(verdicts, &(struct note){.track = row, .time = ABSENT});
}

/* Keeps a row of a span, which is to be shown at other times than its true ones. */
static inline void verdict_move(struct notes *verdicts, uint64_t row, struct time_range shown,
                                struct time_range truth)
{
    if (verdicts)
        notes_add(verdicts, &(struct note){.track = row,
                                           .time = shown.first,
                                           .end = shown.last,
                                           .row = truth.first,
                                           .end_row = truth.last});
}

static inline bool verdict_moves(const struct note *verdict)
{
    return verdict->time != ABSENT;
}

static inline struct time_range verdict_truth(const struct note *verdict)
{
    return (struct time_range){verdict->row, verdict->end_row};
}

#endif
