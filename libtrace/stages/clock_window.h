/* What --last, --since and --until come to, once something is known of the run's times. */
#ifndef LIBTRACE_STAGES_CLOCK_WINDOW_H
#define LIBTRACE_STAGES_CLOCK_WINDOW_H

#include "libtrace/model/extent.h"
#include "libtrace/pipeline/reader.h"

/* From `start` up to `end`, which is not in it. ABSENT is no end. */
struct clock_window {
    uint64_t start;
    uint64_t end;
};

bool selection_needs_date(const struct selection *selection);
bool selection_needs_clock(const struct selection *selection);

/* Whether the window cannot be placed before the end of the run is known. */
bool selection_needs_end(const struct selection *selection);

/* --since and --until by the wall clock, for a run that lasts for `run` by the same. */
struct clock_window clock_window_by_date(const struct selection *selection, struct time_range run);

/* Fails unless the rows of `seen` have the clock that the selection needs. */
TBT_MUST_CHECK tbt_status clock_window_check(const tbt_reader *reader, const struct extent *seen);

/* Narrows a window that counts from `origin` to what the three options leave of it. */
TBT_MUST_CHECK tbt_status clock_window_narrow(const tbt_reader *reader, const struct extent *seen,
                                              uint64_t origin, struct clock_window *window);

#endif
