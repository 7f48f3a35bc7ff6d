/* When some rows were recorded, by their own clock and by the wall clock. */
#ifndef LIBTRACE_MODEL_EXTENT_H
#define LIBTRACE_MODEL_EXTENT_H

#include "libtrace/model/batch.h"

/* Rows without a time are left out of it. */
struct extent {
    struct time_range time;
    struct time_range wall; /* of the rows whose run has a wall clock */
    uint64_t offset;        /* of the first such run */
    uint64_t recording;     /* the id of the last row's run */
    bool has_undated;       /* some run has no wall clock */
    bool has_several_clocks;
};

#define NO_EXTENT ((struct extent){.time = NO_TIME_RANGE, .wall = NO_TIME_RANGE})

void extent_add_run(struct extent *extent, const struct catalog *catalog, uint32_t run,
                    struct time_range time);
void extent_add_batch(struct extent *extent, const tbt_batch *batch);

/* Whether there are rows, and `wall` covers them all. */
static inline bool extent_is_dated(const struct extent *extent)
{
    return extent->wall.first != ABSENT && !extent->has_undated;
}

#endif
