/* Hands the items of a batch to the backlogs of their series, and writes the parts that fill up. */
#ifndef LIBTRACE_STAGES_SPLIT_DEALER_H
#define LIBTRACE_STAGES_SPLIT_DEALER_H

#include "libtrace/base/ranking.h"
#include "libtrace/stages/split/parts.h"

struct dealer {
    struct parts *parts;
    ARRAY(struct series) series;
    struct copier copier;

    /* The rest is private. */
    size_t open_memory;
    struct ranking dealt; /* items of the current batch, by series */
    ARRAY(struct batch_place) places;
};

void dealer_drop_series(struct dealer *dealer);
void dealer_release(struct dealer *dealer);

/* The first only notes where an item goes. The second copies all that are noted, from `batch`. */
TBT_MUST_CHECK tbt_status dealer_deal(struct dealer *dealer, size_t series,
                                      struct batch_place place);
TBT_MUST_CHECK tbt_status dealer_deliver(struct dealer *dealer, const tbt_batch *batch);

/* Takes over the batch. It goes to one series, after what has been dealt from `dealing`. */
TBT_MUST_CHECK tbt_status dealer_insert(struct dealer *dealer, const tbt_batch *dealing,
                                        size_t series, tbt_batch *batch);

#endif
