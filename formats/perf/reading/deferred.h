/* Deferred call chains, as from `perf record --call-graph fp,defer`.
 *
 * A sample's chain ends in a cookie. When the thread next returns to user mode, one record gives
 * the user frames of all its samples with that cookie. Each CPU has a buffer of its own, so that
 * record can also stand a little before the samples. */
#ifndef FORMATS_PERF_READING_DEFERRED_H
#define FORMATS_PERF_READING_DEFERRED_H

#include "formats/perf/structure/layout.h"
#include "libtrace/io/spool.h"

bool layout_defers_chains(const struct perf_layout *layout);

/* User frames by tid and cookie. */
struct deferred_chains {
    struct map places;     /* where each starts in `words`, plus 1; 0 while it has not come */
    ARRAY(uint64_t) words; /* for each, a count and so many addresses */
};

/* Holds batches back until their rows have their user frames. The rows' source bytes and the
 * records stay as they are, so the recording can be written again. A zeroed one is empty. */
struct chain_joiner {
    struct deferred_chains recent[2]; /* the newer first */
    struct deferred_chains awaited;   /* by rows of the held batches */
    struct spool held;
    ARRAY(struct waiting_row) waiting; /* in the order of the held batches */
    size_t next_held;
    size_t must_release; /* held batches that wait no longer */
    ARRAY(struct frame) frames;
};

void chain_joiner_release(struct chain_joiner *joiner);

/* Takes over the batch, even when it fails. `layout` is that of its records. */
TBT_MUST_CHECK tbt_status chain_joiner_put(struct chain_joiner *joiner, tbt_batch *batch,
                                           const struct perf_layout *layout);

/* Says that no more user frames will come for what it holds. */
void chain_joiner_give_up(struct chain_joiner *joiner);

/* Gives the next batch if it is complete, and NULL otherwise. */
TBT_MUST_CHECK tbt_status chain_joiner_take(struct chain_joiner *joiner, tbt_batch **batch);

#endif
