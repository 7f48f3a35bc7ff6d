/* Feeds a stream to the sorter, and takes from it what the watermarks have passed. */
#include "libtrace/stages/order/order.h"

#include "libtrace/stages/bind/bind.h"
#include "libtrace/stages/order/sorter.h"
#include "libtrace/stages/watermarks.h"

struct order {
    tbt_reader base;
    struct sorter sorter;
    struct watermarks watermarks;
    bool is_prompt;
    bool has_timeline;
    bool stalled;
};

static tbt_status admit_next(struct order *order)
{
    tbt_batch *batch;
    TRY(tbt_reader_next(order->base.source, &batch));
    if (!batch)
        return TBT_OK;
    /* A timeline's parents and names may come last, and it cannot be cut without them. */
    order->has_timeline |= (batch->flags & BATCH_TIMELINE) != 0;
    order->is_prompt &= !order->has_timeline;
    order->stalled = batch->flags & BATCH_FLUSH;
    batch->failed |= !watermarks_follow(&order->watermarks, batch);
    return sorter_put(&order->sorter, batch);
}

static tbt_status order_next(tbt_reader *reader, tbt_batch **batch)
{
    struct order *order = (struct order *)reader;
    for (;;) {
        bool takes_all = reader->source->ended || (order->stalled && order->is_prompt);
        uint64_t end = takes_all ? ABSENT : watermarks_passed(&order->watermarks);
        /* The sorter lets go of time 0 at once, but in a timeline names and parents come before
         * that. */
        if (end || !order->has_timeline)
            TRY(sorter_take(&order->sorter, end, batch));
        if (*batch || reader->source->ended)
            return TBT_OK;
        if (order->stalled) {
            order->stalled = false;
            return reader_new_batch(reader, BATCH_FLUSH, batch);
        }
        TRY(admit_next(order));
    }
}

static void order_release(tbt_reader *reader)
{
    struct order *order = (struct order *)reader;
    sorter_release(&order->sorter);
    watermarks_release(&order->watermarks);
}

static tbt_status add_stage(tbt_reader **reader, bool is_prompt)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct order), .next = order_next, .release = order_release};
    if ((*reader)->traits & STREAM_ORDERED)
        return TBT_OK;
    TRY(stage_bind(reader));
    struct order *order = stage_new(reader, &ops, STREAM_ORDERED);
    if (!order)
        return session_out_of_memory((*reader)->session);
    order->is_prompt = is_prompt;
    sorter_init(&order->sorter, order->base.session, SORTER_BUDGET);
    return TBT_OK;
}

tbt_status stage_order(tbt_reader **reader)
{
    return add_stage(reader, false);
}

tbt_status stage_order_promptly(tbt_reader **reader)
{
    return add_stage(reader, true);
}
