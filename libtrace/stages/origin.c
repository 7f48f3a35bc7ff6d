/* Notes the earliest time of a stream, from its rows or from its index. */
#include "libtrace/stages/origin.h"

#include "libtrace/model/tally.h"

struct origin_stage {
    tbt_reader base;
    uint64_t time;
    bool is_watched;
};

static tbt_status origin_next(tbt_reader *reader, tbt_batch **batch)
{
    struct origin_stage *origin = (struct origin_stage *)reader;
    TRY(tbt_reader_next(reader->source, batch));
    if (*batch && origin->is_watched)
        origin->time = MIN(origin->time, batch_time_range(*batch).first);
    return TBT_OK;
}

/* After this the reader may be told to skip its first rows. */
static tbt_status origin_recall_tally(tbt_reader *reader, struct tally *tally, bool *recalled)
{
    TRY(reader_recall_tally(reader->source, tally, recalled));
    if (*recalled)
        ((struct origin_stage *)reader)->time = tally->time.first;
    return TBT_OK;
}

static void origin_narrow(tbt_reader *reader, struct time_range range)
{
    reader_narrow(reader->source, range);
}

static void origin_forgo_stacks(tbt_reader *reader)
{
    reader_forgo_stacks(reader->source);
}

static const struct reader_ops origin_ops = {.size = sizeof(struct origin_stage),
                                             .next = origin_next,
                                             .recall_tally = origin_recall_tally,
                                             .narrow = origin_narrow,
                                             .forgo_stacks = origin_forgo_stacks};

tbt_status stage_note_origin(tbt_reader **reader)
{
    struct origin_stage *origin = stage_new(reader, &origin_ops, 0);
    if (!origin)
        return session_out_of_memory((*reader)->session);
    origin->base.keeps_rows = true;
    origin->time = ABSENT;
    return TBT_OK;
}

const uint64_t *origin_watch(tbt_reader *reader)
{
    static const uint64_t unknown = ABSENT;
    while (reader && reader->ops != &origin_ops)
        reader = reader->source;
    if (!reader)
        return &unknown;
    ((struct origin_stage *)reader)->is_watched = true;
    return &((struct origin_stage *)reader)->time;
}
