/* Finds the database's own copy of a user-mode sample from a raw file, to learn its stack.
 *
 * A match is certain if all the thread's samples at that address have one stack. Otherwise the time
 * decides. The two clocks differ, so they are first set by an address that the thread hit only
 * once, or by the thread's first sample. */
#ifndef FORMATS_VTUNE_DATABASE_MATCHER_H
#define FORMATS_VTUNE_DATABASE_MATCHER_H

#include "formats/vtune_database/hits.h"

/* A thread's samples at one address. */
struct dicer_spot {
    int64_t call; /* NO_ROW if they have several */
    int64_t thread;
    uint64_t count;
    uint64_t first_time;
};

struct dicer_matcher {
    ARRAY(struct dicer_spot) spots;
    struct map spot_numbers; /* by tid and address, from 1 */
    struct map first_times;  /* by tid; ABSENT once a raw sample of the thread has come */
    bool is_partial;         /* the database has lost samples, so only the time can decide */
    bool has_gap;            /* the raw files have */
    bool is_set;
    uint64_t raw_time; /* one moment on both clocks, in nanoseconds */
    uint64_t own_time;
};

/* The matcher starts zeroed. False when out of memory. */
bool matcher_load(struct dicer_matcher *matcher, struct dicer_tables *tables);
void matcher_release(struct dicer_matcher *matcher);

/* Gives callers to the batch's samples of cpu-time that have none, and counts those left without.
 */
uint64_t matcher_add_stacks(struct dicer_matcher *matcher, struct dicer_tables *tables,
                            tbt_batch *batch);

#endif
