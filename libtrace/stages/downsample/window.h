/* A window is the stretch of a stream that downsampling looks at together. It holds all that the
 * picker needs from the catalog, so that it can be picked on another thread. */
#ifndef LIBTRACE_STAGES_DOWNSAMPLE_WINDOW_H
#define LIBTRACE_STAGES_DOWNSAMPLE_WINDOW_H

#include "libtrace/model/batch.h"

struct window_batch {
    tbt_batch *batch;
    size_t functions; /* where those of its frames start */
};

/* A zeroed window is empty. */
struct window {
    ARRAY(struct window_batch) batches;
    ARRAY(uint32_t) functions; /* strings, one for each frame */
    ARRAY(uint8_t) depths;
    size_t released;
    size_t rows;
    size_t frames; /* of all its stacks, as far as the balance follows them */
    size_t memory;
};

void window_release(struct window *window);

/* Takes over the batch, even when it is false for lack of memory. */
bool window_add(struct window *window, tbt_batch *batch);
bool window_is_full(const struct window *window);

/* Hands over the oldest batch. After the last, the window is empty again. */
tbt_batch *window_take(struct window *window);

#endif
