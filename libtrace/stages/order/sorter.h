/* Puts bound batches in time order, in bounded memory, however they overlap.
 *
 * Items without a time come first, as they came. Among equal times, records come before samples.
 * In a timeline, what a cut has restated leads the rows of its time. Whole spans follow begins and
 * ends, the longer first, so that a parent comes before its children. Instants and flows are last,
 * as they lie in those spans. All else that is equal stays in the order in which it came.
 *
 * The watermarks that go in are dropped, and each batch that comes out ends in new ones. */
#ifndef LIBTRACE_STAGES_ORDER_SORTER_H
#define LIBTRACE_STAGES_ORDER_SORTER_H

#include "libtrace/base/ranking.h"
#include "libtrace/io/spool.h"

/* A piece is a sorted sequence of items, in memory or in the spool. The sorter merges the pieces
 * through this heap, at whose top is the one with the earliest next item. */
struct piece_heap {
    ARRAY(struct piece) of;
};

/* Gives a batch again, as it was put with this ticket. */
typedef tbt_status batch_redeemer(void *context, size_t ticket, tbt_batch **batch);

struct sorter {
    batch_redeemer *redeem; /* set both before sorter_put_by_ticket */
    void *redeemer;
    tbt_session *session;
    struct spool spool;
    struct piece_heap pieces;
    struct ranking ranking;
    /* The memory allowed for the pieces that are being read. The spool may use as much again. */
    size_t budget;
    size_t open_memory;
    size_t open_count;
    uint64_t pieces_made;
    uint64_t batches_made;
    bool has_timed_samples;
    /* A context record without a time came after timed samples. Sorting moves it before them, so
     * the records that come out no longer tell what each sample saw. */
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

/* Likewise, but keeps only the ticket until the batch is due, unless that is 0. The batch must have
 * a sample with a time. */
TBT_MUST_CHECK tbt_status sorter_put_by_ticket(struct sorter *sorter, tbt_batch *batch,
                                               size_t ticket);

/* Whether the batch would leave too little memory for those that have no ticket. */
static inline bool sorter_wants_ticket(const struct sorter *sorter, const tbt_batch *batch)
{
    return sorter->spool.memory + batch_size(batch) > sorter->budget / 2;
}

/* Gives the next items that are earlier than `end`, or NULL if there are none. With ABSENT as
 * `end`, all items qualify. After a failure, the caller frees what is left in `*batch`. */
TBT_MUST_CHECK tbt_status sorter_take(struct sorter *sorter, uint64_t end, tbt_batch **batch);

#endif
