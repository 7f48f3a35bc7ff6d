/* Cuts a timeline, which comes in time order, at both ends of a window. */
#ifndef LIBTRACE_STAGES_TIMELINE_WINDOW_H
#define LIBTRACE_STAGES_TIMELINE_WINDOW_H

#include "libtrace/stages/timeline/cutter.h"

/* Set `time`, and zero the rest. */
struct timeline_window {
    struct time_range time; /* `last` is not in it */
    bool has_begun;
    bool has_ended;
    struct cutter cutter;
};

/* Replaces the batch by one in which no span reaches over an end of the window, and what is open at
 * the ends is restated and closed. The rows outside stay. Failures mark the batch. */
void timeline_window_cut(struct timeline_window *window, tbt_batch **batch);

/* At the stream's end: whether spans cover the window though no row has come after its start; and a
 * call that adds those. */
bool timeline_window_has_rest(const struct timeline_window *window);
void timeline_window_begin(struct timeline_window *window, tbt_batch *out);

#endif
