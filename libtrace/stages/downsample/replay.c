/* Recording a stream and replaying it. */
#include "libtrace/stages/downsample/replay.h"

enum {
    TAPE_BUDGET = 16 * MIB
};

struct replay {
    tbt_reader base;
    struct spool *spool;
    enum replay_omission omission;
    size_t given;
};

/* The first omission that leaves the record out; OMIT_NOTHING if none does. */
static enum replay_omission omission_of(const struct record *record)
{
    if (record_is_context(record) || record->kind == RECORD_WATERMARK)
        return OMIT_CONTEXT;
    return record->kind == RECORD_NATIVE && record->time != ABSENT ? OMIT_NATIVE : OMIT_NOTHING;
}

void tape_release(struct tape *tape)
{
    spool_release(&tape->spool);
    *tape = (struct tape){0};
}

tbt_status tape_record(struct tape *tape, tbt_reader *reader)
{
    spool_init(&tape->spool, reader->session, TAPE_BUDGET);
    tape->traits = reader->traits;
    for (;;) {
        tbt_batch *batch;
        TRY(tbt_reader_next(reader, &batch));
        if (!batch)
            return TBT_OK;
        batch->flags &= BATCH_INHERITED;
        tape->samples += batch_sample_count(batch);
        ARRAY_EACH(sample, &batch->samples)
            tape->has_snapshots |= sample->snapshot.length > 0;
        ARRAY_EACH(record, &batch->records)
            tape->omissible[omission_of(record)] += record->source.length;
        TRY(spool_put(&tape->spool, batch));
    }
}

static void omit_records(tbt_batch *batch, enum replay_omission omission)
{
    size_t kept = 0;
    ARRAY_EACH(record, &batch->records) {
        if (omission_of(record) == OMIT_NOTHING || omission_of(record) > omission)
            batch->records.items[kept++] = *record;
    }
    batch->records.count = kept;
    batch->flags |= BATCH_DETACHED;
}

static tbt_status replay_next(tbt_reader *reader, tbt_batch **batch)
{
    struct replay *replay = (struct replay *)reader;
    if (replay->given == replay->spool->entries.count)
        return TBT_OK;
    TRY(spool_copy(replay->spool, replay->given++, batch));
    if (replay->omission != OMIT_NOTHING)
        omit_records(*batch, replay->omission);
    return TBT_OK;
}

tbt_status replay_open(struct tape *tape, enum replay_omission omission, const tbt_reader *like,
                       tbt_reader **reader)
{
    static const struct reader_ops ops = {.size = sizeof(struct replay), .next = replay_next};
    struct replay *replay = reader_new(like->session, &ops, reader);
    if (!replay)
        return session_out_of_memory(like->session);
    replay->base.name = like->name;
    replay->base.format = like->format;
    replay->base.traits = tape->traits;
    replay->spool = &tape->spool;
    replay->omission = omission;
    return TBT_OK;
}
