/* The two cuts of a window. */
#include "libtrace/stages/timeline/window.h"

#include "libtrace/model/timeline.h"

bool timeline_window_has_rest(const struct timeline_window *window)
{
    return !window->has_begun && cutter_has_spans_after(&window->cutter, window->time.first);
}

void timeline_window_begin(struct timeline_window *window, tbt_batch *out)
{
    size_t first = out->samples.count;
    cutter_restate(&window->cutter, window->time.first, false, out);
    for (size_t i = first; i < out->samples.count; i++)
        row_clip_end(out, &out->samples.items[i], window->time.last);
    window->has_begun = true;
}

void timeline_window_cut(struct timeline_window *window, tbt_batch **batch)
{
    tbt_batch *rows = *batch;
    struct cutter *cutter = &window->cutter;
    if (window->has_ended)
        return;
    struct batch_place place = {0};
    struct batch_place first = place_of_time(rows, place, window->time.first);
    struct batch_place end = place_of_time(rows, first, window->time.last);
    rows->failed |= !cutter_follow(cutter, rows, 0, first.sample);
    if (batch_place_at_end(rows, first) || rows->failed)
        return;
    tbt_batch *out = tbt_batch_new(rows->session);
    rows->failed |= !out;
    if (!out)
        return;
    out->flags = rows->flags | BATCH_DETACHED;
    cutter_copy(cutter, rows, &place, first, ABSENT, out);
    if (!window->has_begun)
        timeline_window_begin(window, out);
    cutter_copy(cutter, rows, &place, end, window->time.last, out);
    if (window->time.last != ABSENT)
        out->failed |= !cutter_follow(cutter, rows, first.sample, end.sample);
    window->has_ended = !batch_place_at_end(rows, end);
    if (window->has_ended) {
        cutter_close(cutter, window->time.last, out);
        cutter_copy(cutter, rows, &place, place_of_time(rows, end, ABSENT), ABSENT, out);
    }
    tbt_batch_free(rows);
    *batch = out;
}
