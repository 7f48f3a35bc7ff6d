/* Sorts the dealt items by series, copies them, and keeps the open batches within a budget. */
#include "libtrace/stages/split/dealer.h"

enum {
    OPEN_BUDGET = 16 * MIB, /* for the open batches of all backlogs */
    OPEN_BATCH_OVERHEAD = KIB,
};

void dealer_drop_series(struct dealer *dealer)
{
    ARRAY_EACH(series, &dealer->series)
        backlog_release(&series->backlog);
    dealer->series.count = dealer->open_memory = 0;
}

void dealer_release(struct dealer *dealer)
{
    dealer_drop_series(dealer);
    ARRAY_RELEASE(&dealer->series);
    ARRAY_RELEASE(&dealer->places);
    ranking_release(&dealer->dealt);
    copier_release(&dealer->copier);
}

static tbt_status seal_all(struct dealer *dealer)
{
    ARRAY_EACH(series, &dealer->series)
        TRY(backlog_seal(&series->backlog));
    dealer->open_memory = 0;
    return TBT_OK;
}

/* Copies the dealt items from `*rank` on that are of one series, until its open batch is full. */
static tbt_status deliver_some(struct dealer *dealer, const tbt_batch *batch, size_t *rank)
{
    const struct rank *dealt = dealer->dealt.of.items;
    uint64_t index = dealt[*rank].key;
    struct series *series = &dealer->series.items[index];
    tbt_batch *open;
    TRY(backlog_open(&series->backlog, &open));
    size_t size_before = batch_size(open);
    dealer->open_memory += batch_is_empty(open) ? size_before + OPEN_BATCH_OVERHEAD : 0;
    copier_begin(&dealer->copier, batch, open);
    for (; *rank < dealer->dealt.of.count && dealt[*rank].key == index && !batch_is_full(open);
         ++*rank)
        backlog_copy(&series->backlog, &dealer->copier, dealer->places.items[dealt[*rank].item]);

    dealer->open_memory += batch_size(open) - size_before;
    if (batch_is_full(open)) {
        dealer->open_memory -= MIN(batch_size(open), dealer->open_memory);
        TRY(backlog_seal(&series->backlog));
    }
    TRY(parts_write_full(dealer->parts, series));
    return dealer->open_memory > OPEN_BUDGET ? seal_all(dealer) : TBT_OK;
}

tbt_status dealer_deliver(struct dealer *dealer, const tbt_batch *batch)
{
    if (!ranking_sort(&dealer->dealt))
        return session_out_of_memory(dealer->parts->session);
    for (size_t rank = 0; rank < dealer->dealt.of.count;)
        TRY(deliver_some(dealer, batch, &rank));
    dealer->dealt.of.count = dealer->places.count = 0;
    return TBT_OK;
}

tbt_status dealer_deal(struct dealer *dealer, size_t series, struct batch_place place)
{
    return ranking_add(&dealer->dealt, series, dealer->places.count) &&
                   ARRAY_PUSH(&dealer->places, place)
               ? TBT_OK
               : session_out_of_memory(dealer->parts->session);
}

tbt_status dealer_insert(struct dealer *dealer, const tbt_batch *dealing, size_t series,
                         tbt_batch *batch)
{
    tbt_status status = batch_failed(batch) ? session_out_of_memory(dealer->parts->session)
                                            : dealer_deliver(dealer, dealing);
    for (struct batch_place place = {0}; status == TBT_OK && !batch_place_at_end(batch, place);
         place = batch_place_after(batch, place))
        status = dealer_deal(dealer, series, place);
    if (status == TBT_OK)
        status = dealer_deliver(dealer, batch);
    tbt_batch_free(batch);
    return status;
}
