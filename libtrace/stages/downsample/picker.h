/* Picks the samples of a window that downsampling keeps. doc/accuracy.md explains the method. */
#ifndef LIBTRACE_STAGES_DOWNSAMPLE_PICKER_H
#define LIBTRACE_STAGES_DOWNSAMPLE_PICKER_H

#include "libtrace/base/map.h"
#include "libtrace/base/ranking.h"
#include "libtrace/stages/downsample/balance.h"

/* One event's rows in the window. A zeroed pool is empty. */
struct pool {
    ARRAY(struct pooled_row) rows;
    struct ranking ranking;
    uint64_t samples;
    uint64_t weight;
    uint64_t heaviest; /* row */
    bool has_counters;
    /* Where rows have several values: for each row, the sum of its shares of all columns. */
    ARRAY(double) masses;
    struct map totals; /* see values.h */
    double mass;
    /* By function, or by address where there is no name: the weight gained, modulo 2^64. */
    struct map gains;
};

/* Zero it, and set `random` to the seed. */
struct picker {
    struct balance balance;
    uint64_t random;
    tbt_batch *batch;
    const uint32_t *functions;
    struct map counted; /* by event: the sum of its values in one stratum */
};

/* Gives back the memory of an empty pool's rows. */
void pool_shrink(struct pool *pool);
void pool_release(struct pool *pool);
void picker_release(struct picker *picker);

/* Announces the batch whose samples are admitted next; it must stay until the pick. `functions` has
 * the name of each of its frames. This and the next two are false when out of memory. */
bool picker_begin_batch(struct picker *picker, tbt_batch *batch, const uint32_t *functions);
bool picker_admit(struct picker *picker, struct pool *pool, struct sample *sample);

/* Gives the pool's weight to about `*wanted` of its samples, sets that to how many they are, and
 * empties the pool. The other rows get a count of 0. */
bool picker_pick(struct picker *picker, struct pool *pool, uint64_t *wanted);

#endif
