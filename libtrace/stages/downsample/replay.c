/* Recording a stream and replaying it. */
#include "libtrace/stages/downsample/replay.h"

enum {
    TAPE_BUDGET = 16 * MIB
};

struct replay {
    tbt_reader base;
    struct spool *spool;
    struct tape_visitor visitor;
    size_t given;
};

void tape_release(struct tape *tape)
{
    spool_release(&tape->spool);
    *tape = (struct tape){0};
}

tbt_status tape_record_from(struct tape *tape, tbt_batch *first, tbt_reader *reader,
                            struct tape_visitor visitor)
{
    spool_init(&tape->spool, reader->session, TAPE_BUDGET);
    tape->name = reader->name;
    tape->format = reader->format;
    tape->traits = reader->traits;
    for (tbt_batch *batch = first; batch;) {
        batch->flags &= BATCH_INHERITED;
        tape->samples += batch_sample_count(batch);
        visitor.visit(visitor.context, batch);
        TRY(spool_put(&tape->spool, batch));
        TRY(tbt_reader_next(reader, &batch));
    }
    return TBT_OK;
}

tbt_status tape_record(struct tape *tape, tbt_reader *reader, struct tape_visitor visitor)
{
    tbt_batch *first;
    TRY(tbt_reader_next(reader, &first));
    return tape_record_from(tape, first, reader, visitor);
}

static tbt_status replay_next(tbt_reader *reader, tbt_batch **batch)
{
    struct replay *replay = (struct replay *)reader;
    if (replay->given == replay->spool->entries.count)
        return TBT_OK;
    TRY(spool_copy(replay->spool, replay->given++, batch));
    (*batch)->session = reader->session;
    if (replay->visitor.visit)
        replay->visitor.visit(replay->visitor.context, *batch);
    return TBT_OK;
}

tbt_status replay_open(struct tape *tape, tbt_session *session, struct tape_visitor visitor,
                       tbt_reader **reader)
{
    static const struct reader_ops ops = {.size = sizeof(struct replay), .next = replay_next};
    struct replay *replay = reader_new(session, &ops, reader);
    if (!replay)
        return session_out_of_memory(session);
    replay->base.name = tape->name;
    replay->base.format = tape->format;
    replay->base.traits = tape->traits;
    replay->spool = &tape->spool;
    replay->visitor = visitor;
    return TBT_OK;
}
