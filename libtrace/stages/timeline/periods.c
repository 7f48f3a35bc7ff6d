/* Gives a batch for each piece of a batch that lies in one period, and for each cut. */
#include "libtrace/stages/timeline/periods.h"

#include "libtrace/model/timeline.h"
#include "libtrace/stages/timeline/cutter.h"

struct periods {
    tbt_reader base;
    uint64_t length;
    uint64_t end; /* of the present period; 0 before the first row with a time */
    struct cutter cutter;
    tbt_batch *batch; /* which has been passed on up to `taken` */
    struct batch_place taken;
};

static uint64_t time_plus(uint64_t time, uint64_t more)
{
    return time + MIN(more, ABSENT - time);
}

/* Where in the batch the present period ends. */
static struct batch_place end_of_period(struct periods *periods)
{
    if (periods->end == 0) {
        struct batch_place first = place_of_time(periods->batch, periods->taken, 0);
        if (batch_place_at_end(periods->batch, first))
            return first;
        periods->end = time_plus(time_of_place(periods->batch, first), periods->length);
    }
    return place_of_time(periods->batch, periods->taken, periods->end);
}

/* `next` is the time of the next row, or ABSENT. Periods in which no span is open and nothing
 * happens are left out. */
static void cut(struct periods *periods, uint64_t next, tbt_batch *out)
{
    uint64_t start = periods->end;
    cutter_close(&periods->cutter, start, out);
    size_t first = out->samples.count;
    if (first == 0 && !cutter_has_spans_after(&periods->cutter, start))
        start += (next - start) / periods->length * periods->length;
    periods->end = time_plus(start, periods->length);
    cutter_restate(&periods->cutter, start, false, out);
    for (size_t i = first; i < out->samples.count; i++)
        row_clip_end(out, &out->samples.items[i], periods->end);
}

static tbt_status periods_next(tbt_reader *reader, tbt_batch **batch)
{
    struct periods *periods = (struct periods *)reader;
    if (!periods->batch) {
        TRY(tbt_reader_next(reader->source, &periods->batch));
        periods->taken = (struct batch_place){0};
    }
    tbt_batch *rows = periods->batch;
    if (!rows && !cutter_has_spans_after(&periods->cutter, periods->end))
        return TBT_OK;
    struct batch_place end = rows ? end_of_period(periods) : periods->taken;
    if (rows && !(rows->flags & BATCH_TIMELINE) && !periods->cutter.open) {
        periods->batch = NULL;
        *batch = rows;
        return TBT_OK;
    }
    TRY(reader_new_batch(reader, BATCH_DETACHED, batch));
    size_t first = periods->taken.sample;
    bool is_at_cut = end.sample == first && end.record == periods->taken.record;
    if (!rows || (is_at_cut && !batch_place_at_end(rows, end))) {
        cut(periods, rows ? time_of_place(rows, end) : ABSENT, *batch);
        return TBT_OK;
    }
    cutter_copy(&periods->cutter, rows, &periods->taken, end, periods->end, *batch);
    (*batch)->failed |= !cutter_follow(&periods->cutter, rows, first, end.sample);
    if (batch_place_at_end(rows, end)) {
        (*batch)->flags |= rows->flags;
        tbt_batch_free(rows);
        periods->batch = NULL;
    }
    return TBT_OK;
}

static void periods_release(tbt_reader *reader)
{
    struct periods *periods = (struct periods *)reader;
    cutter_release(&periods->cutter);
    tbt_batch_free(periods->batch);
}

tbt_status stage_cut_periods(tbt_reader **reader, uint64_t length, uint64_t room)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct periods), .next = periods_next, .release = periods_release};
    struct periods *periods = stage_new(reader, &ops, 0);
    if (!periods)
        return session_out_of_memory((*reader)->session);
    periods->length = length;
    periods->cutter.room = room;
    return TBT_OK;
}
