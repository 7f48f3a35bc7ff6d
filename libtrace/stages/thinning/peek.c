/* What has been read waits in a spool. */
#include "libtrace/stages/thinning/peek.h"

#include "libtrace/io/spool.h"
#include "libtrace/stages/thinning/survey.h"

enum {
    HOLDING_BUDGET = 16 * MIB
};

struct peek {
    tbt_reader base;
    struct spool held;
    size_t released;
};

static tbt_status peek_next(tbt_reader *reader, tbt_batch **batch)
{
    struct peek *peek = (struct peek *)reader;
    return peek->held.held ? spool_take(&peek->held, peek->released++, batch)
                           : tbt_reader_next(reader->source, batch);
}

static void peek_release(tbt_reader *reader)
{
    spool_release(&((struct peek *)reader)->held);
}

tbt_status stage_peek(tbt_reader **reader, bool *is_timeline)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct peek), .next = peek_next, .release = peek_release};
    *is_timeline = false;
    if ((*reader)->traits & STREAM_FLAT)
        return TBT_OK;
    struct peek *peek = stage_new(reader, &ops, 0);
    if (!peek)
        return session_out_of_memory((*reader)->session);
    peek->base.keeps_rows = true;
    spool_init(&peek->held, peek->base.session, HOLDING_BUDGET);
    for (bool has_rows = false; !has_rows && !*is_timeline;) {
        tbt_batch *batch;
        TRY(tbt_reader_next(peek->base.source, &batch));
        if (!batch)
            break;
        has_rows = batch->samples.count > 0;
        *is_timeline = survey_sees_timeline(batch);
        TRY(spool_put(&peek->held, batch));
    }
    return TBT_OK;
}
