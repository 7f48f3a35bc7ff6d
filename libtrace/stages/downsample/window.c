/* Filling and emptying windows. Error falls with the square root of their size, and they are as
 * large as memory allows. */
#include "libtrace/stages/downsample/window.h"

#include "libtrace/session/session.h"
#include "libtrace/stages/downsample/balance.h"

enum {
    WINDOW_ROWS = 256 * 1024,
    WINDOW_FRAMES = 6 * 1024 * 1024,
    WINDOW_MEMORY = 36 * MIB,
};

void window_release(struct window *window)
{
    while (window->batches.count)
        tbt_batch_free(window_take(window));
    ARRAY_RELEASE(&window->batches);
    ARRAY_RELEASE(&window->functions);
    ARRAY_RELEASE(&window->depths);
}

static size_t count_frames(const tbt_batch *batch, uint8_t *depths)
{
    for (uint32_t node = 1; node < batch->nodes.count; node++)
        depths[node] = (uint8_t)MIN(depths[batch_caller_of(batch, node)] + 1, BALANCED_FRAMES);
    size_t frames = 0;
    ARRAY_EACH(sample, &batch->samples)
        frames += depths[sample->stack];
    return frames;
}

bool window_add(struct window *window, tbt_batch *batch)
{
    if (!ARRAY_RESERVE(&window->functions, batch->frames.count) ||
        !ARRAY_EXTEND_TO(&window->depths, batch->nodes.count) ||
        !ARRAY_PUSH(&window->batches, (struct window_batch){batch, window->functions.count})) {
        tbt_batch_free(batch);
        return false;
    }
    ARRAY_EACH(frame, &batch->frames)
        window->functions.items[window->functions.count++] =
            catalog_symbol(batch->session->catalog, frame->symbol)->name;
    /* Whoever adds to the batch later has these rebuilt. */
    batch_index_release(&batch->index);
    window->rows += batch->samples.count;
    window->frames += count_frames(batch, window->depths.items);
    window->memory += batch_size(batch) + batch->frames.count * sizeof(uint32_t);
    return true;
}

bool window_is_full(const struct window *window)
{
    return window->rows >= WINDOW_ROWS || window->frames >= WINDOW_FRAMES ||
           window->memory >= WINDOW_MEMORY;
}

tbt_batch *window_take(struct window *window)
{
    tbt_batch *batch = window->batches.items[window->released++].batch;
    if (window->released == window->batches.count) {
        window->batches.count = window->functions.count = 0;
        window->released = window->rows = window->frames = window->memory = 0;
    }
    return batch;
}
