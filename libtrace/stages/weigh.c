/* Reads ahead into the spool, which lets the audit stage see every sample. */
#include "libtrace/stages/weigh.h"

#include "libtrace/io/spool.h"

enum {
    HOLDING_BUDGET = 16 * MIB
};

struct weigh {
    tbt_reader base;
    struct spool held;
    size_t released;
    bool has_read_ahead;
};

static tbt_status read_ahead(struct weigh *stage)
{
    bool has_samples = false;
    for (bool has_stalled = false; !has_stalled;) {
        tbt_batch *batch;
        TRY(tbt_reader_next(stage->base.source, &batch));
        if (!batch)
            return TBT_OK;
        has_samples |= batch->samples.count > 0;
        has_stalled = has_samples && batch->flags & BATCH_FLUSH;
        TRY(spool_put(&stage->held, batch));
    }
    reader_fix_unit(stage->base.source);
    return TBT_OK;
}

static tbt_status weigh_next(tbt_reader *reader, tbt_batch **batch)
{
    struct weigh *stage = (struct weigh *)reader;
    if (!stage->has_read_ahead)
        TRY(read_ahead(stage));
    stage->has_read_ahead = true;
    return stage->held.held ? spool_take(&stage->held, stage->released++, batch)
                            : tbt_reader_next(reader->source, batch);
}

static void weigh_release(tbt_reader *reader)
{
    spool_release(&((struct weigh *)reader)->held);
}

tbt_status stage_weigh(tbt_reader **reader, const tbt_format *format)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct weigh), .next = weigh_next, .release = weigh_release};
    tbt_session *session = (*reader)->session;
    if (!(format->writer_needs & ~(*reader)->traits & STREAM_WEIGHED) || session->settings.values)
        return TBT_OK;
    struct weigh *stage = stage_new(reader, &ops, STREAM_WEIGHED);
    if (!stage)
        return session_out_of_memory(session);
    spool_init(&stage->held, session, HOLDING_BUDGET);
    return TBT_OK;
}
