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

static size_t rows_before(const tbt_batch *batch, uint64_t time)
{
    return ARRAY_COUNT_WHILE(row, &batch->samples, row->time < time || row->time == ABSENT);
}

void timeline_window_cut(struct timeline_window *window, tbt_batch **batch)
{
    tbt_batch *rows = *batch;
    struct cutter *cutter = &window->cutter;
    size_t first = rows_before(rows, window->time.first);
    size_t end = rows_before(rows, window->time.last);
    if (window->has_ended)
        return;
    rows->failed |= !cutter_follow(cutter, rows, 0, first);
    if (first == rows->samples.count || rows->failed)
        return;
    tbt_batch *out = tbt_batch_new(rows->session);
    rows->failed |= !out;
    if (!out)
        return;
    out->flags = rows->flags | BATCH_DETACHED;
    cutter_copy(cutter, rows, 0, first, ABSENT, out);
    if (!window->has_begun)
        timeline_window_begin(window, out);
    cutter_copy(cutter, rows, first, end, window->time.last, out);
    if (window->time.last != ABSENT)
        out->failed |= !cutter_follow(cutter, rows, first, end);
    window->has_ended = end < rows->samples.count;
    if (window->has_ended) {
        cutter_close(cutter, window->time.last, out);
        cutter_copy(cutter, rows, end, rows->samples.count, ABSENT, out);
    }
    tbt_batch_free(rows);
    *batch = out;
}
