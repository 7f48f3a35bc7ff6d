/* When some samples of a run were taken, by the wall clock, and for how long. A part or a window
 * has its own answers wherever its samples have times. `samples` is the range of those. */
#ifndef LIBTRACE_MODEL_RUN_TIME_H
#define LIBTRACE_MODEL_RUN_TIME_H

#include "libtrace/model/batch.h"

/* Runs whose offsets differ by no more than this count as being on one clock. */
#define CLOCK_TOLERANCE_NS UINT64_C(10000000)

/* What is added to the run's times, modulo 2^64, to get the wall clock. False if it has none. */
bool run_wall_offset(const struct catalog *catalog, uint32_t run, uint64_t *offset);

static inline bool offsets_agree(uint64_t one, uint64_t other)
{
    return MIN(one - other, other - one) <= CLOCK_TOLERANCE_NS;
}

/* In nanoseconds since 1970; each end is 0 if it is unknown. */
struct time_range run_wall_range(const struct catalog *catalog, uint32_t run,
                                 struct time_range samples);

/* 0 if it is unknown. A histogram has no times, but its recorder may have noted when it ran. */
uint64_t run_duration(const struct catalog *catalog, uint32_t run, struct time_range samples);

#endif
