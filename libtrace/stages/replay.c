/* Recording a stream and replaying it. */
#include "libtrace/stages/replay.h"

enum {
    RECORDING_BUDGET = 16 * MIB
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

void recording_release(struct recording *recording)
{
    spool_release(&recording->spool);
    *recording = (struct recording){0};
}

tbt_status recording_take(struct recording *recording, tbt_reader *reader)
{
    spool_init(&recording->spool, reader->session, RECORDING_BUDGET);
    recording->traits = reader->traits;
    for (;;) {
        tbt_batch *batch;
        TRY(tbt_reader_next(reader, &batch));
        if (!batch)
            return TBT_OK;
        batch->flags &= BATCH_INHERITED;
        recording->samples += batch_sample_count(batch);
        ARRAY_EACH(sample, &batch->samples)
            recording->has_snapshots |= sample->snapshot.length > 0;
        ARRAY_EACH(record, &batch->records)
            recording->omissible[omission_of(record)] += record->source.length;
        TRY(spool_put(&recording->spool, batch));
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

tbt_status replay_open(struct recording *recording, enum replay_omission omission,
                       const tbt_reader *like, tbt_reader **reader)
{
    static const struct reader_ops ops = {.size = sizeof(struct replay), .next = replay_next};
    struct replay *replay = reader_new(like->session, &ops, reader);
    if (!replay)
        return session_out_of_memory(like->session);
    replay->base.name = like->name;
    replay->base.format = like->format;
    replay->base.traits = recording->traits;
    replay->spool = &recording->spool;
    replay->omission = omission;
    return TBT_OK;
}
