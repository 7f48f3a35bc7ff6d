/* What all readers and stages share. */
#include "libtrace/pipeline/reader.h"

#include "libtrace/model/packet_source.h"

void *reader_new(tbt_session *session, const struct reader_ops *ops, tbt_reader **reader)
{
    *reader = calloc(1, ops->size);
    if (*reader)
        **reader = (tbt_reader){.ops = ops, .session = session, .name = ""};
    return *reader;
}

void *stage_new(tbt_reader **reader, const struct reader_ops *ops, unsigned traits)
{
    tbt_reader *source = *reader;
    tbt_reader *stage;
    if (!reader_new(source->session, ops, &stage))
        return NULL;
    stage->source = source;
    stage->format = source->format;
    stage->name = source->name;
    stage->traits = source->traits | traits;
    *reader = stage;
    return stage;
}

void tbt_reader_free(tbt_reader *reader)
{
    if (!reader)
        return;
    /* A source may borrow from its stage, as a format's reader does its input. */
    tbt_reader_free(reader->source);
    if (reader->ops->release)
        reader->ops->release(reader);
    free(reader);
}

const tbt_format *tbt_reader_format(const tbt_reader *reader)
{
    return reader->format;
}

tbt_status tbt_reader_next(tbt_reader *reader, tbt_batch **batch)
{
    *batch = NULL;
    TRY(session_check(reader->session));
    if (reader->ended)
        return TBT_OK;

    tbt_status status = reader->ops->next(reader, batch);
    if (status == TBT_OK)
        status = *batch && batch_failed(*batch) ? session_out_of_memory(reader->session)
                                                : session_check(reader->session);
    if (status != TBT_OK) {
        tbt_batch_free(*batch);
        *batch = NULL;
    }
    if (*batch && reader->source && !reader->keeps_rows)
        batch_drop_originals(*batch);
    reader->ended = !*batch;
    return status;
}

tbt_status reader_new_batch(tbt_reader *reader, unsigned flags, tbt_batch **batch)
{
    *batch = tbt_batch_new(reader->session);
    if (!*batch)
        return session_out_of_memory(reader->session);
    (*batch)->flags = flags;
    return TBT_OK;
}

tbt_status reader_recall_tally(tbt_reader *reader, struct tally *tally, bool *recalled)
{
    *recalled = false;
    return reader->ops->recall_tally ? reader->ops->recall_tally(reader, tally, recalled) : TBT_OK;
}

void reader_narrow(tbt_reader *reader, struct time_range range)
{
    if (reader->ops->narrow)
        reader->ops->narrow(reader, range);
}

void reader_forgo_stacks(tbt_reader *reader)
{
    if (reader->ops->forgo_stacks)
        reader->ops->forgo_stacks(reader);
}

void reader_fix_unit(tbt_reader *reader)
{
    for (; reader; reader = reader->source) {
        if (reader->ops->fix_unit)
            reader->ops->fix_unit(reader);
    }
}

tbt_status reader_drain(tbt_reader *reader, tbt_status (*consume)(void *context, tbt_batch *batch),
                        void *context)
{
    for (;;) {
        tbt_batch *batch;
        TRY(tbt_reader_next(reader, &batch));
        if (!batch)
            return TBT_OK;
        tbt_status status = consume ? consume(context, batch) : TBT_OK;
        tbt_batch_free(batch);
        TRY(status);
    }
}
