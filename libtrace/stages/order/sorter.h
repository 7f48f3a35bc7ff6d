/* Puts bound batches in time order, in bounded memory, however they overlap.
 *
 * Items without a time come first, as they came. Among equal times, records come before samples.
 * The watermarks that go in are dropped, and each batch that comes out ends in new ones. */
#ifndef LIBTRACE_STAGES_ORDER_SORTER_H
#define LIBTRACE_STAGES_ORDER_SORTER_H

#include "libtrace/base/ranking.h"
#include "libtrace/io/spool.h"

/* The piece whose next item is due first is at the top. */
struct piece_heap {
    ARRAY(struct piece) of;
};

struct sorter {
    tbt_session *session;
    struct spool spool;
    struct piece_heap pieces;
    struct ranking ranking;
    size_t budget; /* for the pieces that are open; the spool has as much again */
    size_t open_memory;
    size_t open_count;
    uint64_t pieces_made;
    uint64_t batches_made;
    bool has_timed_samples;
    bool detached;
};

enum {
    SORTER_BUDGET = 24 * MIB
};

void sorter_init(struct sorter *sorter, tbt_session *session, size_t budget);

/* Also takes a zeroed sorter. */
void sorter_release(struct sorter *sorter);

/* Takes over the batch, even when it fails. */
TBT_MUST_CHECK tbt_status sorter_put(struct sorter *sorter, tbt_batch *batch);

/* Gives the next items that are earlier than `end`, or NULL if there are none. ABSENT is no end.
 * After a failure, the caller frees what is left in `*batch`. */
TBT_MUST_CHECK tbt_status sorter_take(struct sorter *sorter, uint64_t end, tbt_batch **batch);

#endif
