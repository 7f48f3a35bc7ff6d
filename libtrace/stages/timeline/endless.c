/* Pairs begins with ends while it records the stream, and marks the rest in the replay. */
#include "libtrace/stages/timeline/endless.h"

#include "libtrace/base/map.h"
#include "libtrace/model/timeline.h"
#include "libtrace/stages/downsample/replay.h"

enum {
    MOST_OPEN = 1 << 18, /* beyond these, the earlier begins are taken to end */
    SLACK = 4096,
};

struct endless {
    tbt_reader base;
    struct tape tape;
    tbt_reader *replay;
    uint64_t rows;
    size_t open_count;
    struct map depths; /* by chain */
    struct map open;   /* by chain and depth: the number of the row, from 1 */
    struct map found;  /* by those numbers */
};

static void follow_begin(struct endless *stage, tbt_batch *batch, uint64_t chain)
{
    if (stage->open.entries.count > 2 * stage->open_count + SLACK) {
        map_compact(&stage->open);
        map_compact(&stage->depths);
    }
    if (stage->open_count == MOST_OPEN) {
        map_clear(&stage->open);
        map_clear(&stage->depths);
        stage->open_count = 0;
    }
    struct map_entry *depth = map_entry(&stage->depths, chain, 0);
    batch->failed |= !depth || !map_set(&stage->open, chain, ++depth->value, stage->rows);
    stage->open_count++;
}

static void follow_end(struct endless *stage, tbt_batch *batch, uint64_t chain)
{
    struct map_entry *depth = map_find(&stage->depths, chain, 0);
    if (!depth || !depth->value)
        return;
    batch->failed |= !map_set(&stage->open, chain, depth->value--, 0);
    stage->open_count--;
}

static void follow(void *context, tbt_batch *batch)
{
    struct endless *stage = context;
    ARRAY_EACH(row, &batch->samples) {
        stage->rows++;
        if (!(row->marks & MARK_ON_TRACK))
            continue;
        if (row->shape == SHAPE_BEGIN || row->shape == SHAPE_ASYNC_BEGIN)
            follow_begin(stage, batch, row_chain(batch, row));
        else if (row->shape == SHAPE_END || row->shape == SHAPE_ASYNC_END)
            follow_end(stage, batch, row_chain(batch, row));
    }
}

static tbt_status record_all(struct endless *stage)
{
    tbt_session *session = stage->base.session;
    TRY(tape_record(&stage->tape, stage->base.source, (struct tape_visitor){follow, stage}));
    ARRAY_EACH(entry, &stage->open.entries) {
        if (entry->value && !map_set(&stage->found, entry->value, 0, 1))
            return session_out_of_memory(session);
    }
    stage->rows = 0;
    return replay_open(&stage->tape, session, (struct tape_visitor){0}, &stage->replay);
}

static tbt_status endless_next(tbt_reader *reader, tbt_batch **batch)
{
    struct endless *stage = (struct endless *)reader;
    if (!stage->replay)
        TRY(record_all(stage));
    TRY(tbt_reader_next(stage->replay, batch));
    if (!*batch)
        return TBT_OK;
    ARRAY_EACH(row, &(*batch)->samples) {
        row->marks &= (uint16_t)~MARK_ENDLESS;
        row->marks |= map_find(&stage->found, ++stage->rows, 0) ? MARK_ENDLESS : 0;
    }
    return TBT_OK;
}

static void endless_release(tbt_reader *reader)
{
    struct endless *stage = (struct endless *)reader;
    tbt_reader_free(stage->replay);
    tape_release(&stage->tape);
    map_release(&stage->depths);
    map_release(&stage->open);
    map_release(&stage->found);
}

tbt_status stage_find_endless(tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct endless), .next = endless_next, .release = endless_release};
    return stage_new(reader, &ops, 0) ? TBT_OK : session_out_of_memory((*reader)->session);
}
