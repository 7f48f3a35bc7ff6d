/* The order of items, as sorter.h states it, and the sorting of one batch. */
#ifndef LIBTRACE_STAGES_ORDER_TURN_H
#define LIBTRACE_STAGES_ORDER_TURN_H

#include "libtrace/base/ranking.h"
#include "libtrace/model/copier.h"
#include "libtrace/model/timeline.h"

/* What comes first among equal times. Spans follow these, each by its length. */
enum precedence {
    PRECEDENCE_UNTIMED,
    PRECEDENCE_RECORD,
    PRECEDENCE_RESTATED,
    PRECEDENCE_ROW,
    PRECEDENCE_LONGEST_SPAN,
};

struct turn {
    uint64_t time;
    uint64_t precedence;
    uint64_t arrival; /* counts the batches as they came, which settles what is still equal */
};

static inline bool turn_comes_before(struct turn one, struct turn other)
{
    if (one.time != other.time)
        return one.time < other.time;
    return one.precedence != other.precedence ? one.precedence < other.precedence
                                              : one.arrival < other.arrival;
}

static inline uint64_t row_precedence(const struct sample *row)
{
    if (row->marks & MARK_CUT_START)
        return PRECEDENCE_RESTATED;
    if (row->shape == SHAPE_SPAN)
        return MAX(UINT64_MAX - 1 - MIN(row->weight, UINT64_MAX - 1), PRECEDENCE_LONGEST_SPAN);
    if (row->marks & MARK_ON_TRACK)
        return PRECEDENCE_ROW;
    return row->shape == SHAPE_INSTANT || shape_is_flow(row->shape) ? UINT64_MAX : PRECEDENCE_ROW;
}

static inline struct turn turn_at(const tbt_batch *batch, struct batch_place place,
                                  uint64_t arrival)
{
    if (batch_place_at_record(batch, place))
        return (struct turn){batch->records.items[place.record].time, PRECEDENCE_RECORD, arrival};
    const struct sample *row = &batch->samples.items[place.sample];
    return (struct turn){row->time, row_precedence(row), arrival};
}

/* Puts the items in their turns, and drops those that have no time. `ranking` is scratch space.
 * Failures mark the batch. */
void turns_sort_batch(struct ranking *ranking, tbt_batch *batch);

#endif
