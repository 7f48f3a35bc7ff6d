/* Following a stream's watermarks, and making new ones. */
#ifndef LIBTRACE_STAGES_WATERMARKS_H
#define LIBTRACE_STAGES_WATERMARKS_H

#include "libtrace/base/map.h"
#include "libtrace/model/batch.h"

/* A zeroed one has seen nothing. */
struct watermarks {
    struct map of_run;
};

void watermarks_release(struct watermarks *watermarks);

/* False when out of memory. */
bool watermarks_follow(struct watermarks *watermarks, const tbt_batch *batch);

/* The time before which no run that has been announced has anything more to come. */
uint64_t watermarks_passed(const struct watermarks *watermarks);

/* Ends a batch of a stream in time order with a watermark for each run that has samples in it. */
void watermarks_append(tbt_batch *batch);

void watermarks_drop(tbt_batch *batch);

#endif
