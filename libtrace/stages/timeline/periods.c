/* Gives a batch for each piece of a batch that lies in one period, and for each cut. */
#include "libtrace/stages/timeline/periods.h"

#include "libtrace/model/timeline.h"
#include "libtrace/stages/timeline/cutter.h"

struct periods {
    tbt_reader base;
    uint64_t length;
    uint64_t end; /* of the present period; 0 before the first row with a time */
    struct cutter cutter;
    tbt_batch *batch; /* of which `taken` rows have been passed on */
    size_t taken;
};

static uint64_t time_plus(uint64_t time, uint64_t more)
{
    return time + MIN(more, ABSENT - time);
}

/* How many of the batch's rows come before the present period's end. */
static size_t rows_in_period(struct periods *periods)
{
    size_t count = periods->taken;
    for (; count < periods->batch->samples.count; count++) {
        uint64_t time = periods->batch->samples.items[count].time;
        if (time != ABSENT && periods->end == 0)
            periods->end = time_plus(time, periods->length);
        if (time != ABSENT && time >= periods->end)
            break;
    }
    return count;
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
    cutter_restate(&periods->cutter, start, true, out);
    for (size_t i = first; i < out->samples.count; i++)
        row_clip_end(out, &out->samples.items[i], periods->end);
}

static tbt_status periods_next(tbt_reader *reader, tbt_batch **batch)
{
    struct periods *periods = (struct periods *)reader;
    if (!periods->batch) {
        TRY(tbt_reader_next(reader->source, &periods->batch));
        periods->taken = 0;
    }
    tbt_batch *rows = periods->batch;
    if (!rows && !cutter_has_spans_after(&periods->cutter, periods->end))
        return TBT_OK;
    size_t end = rows ? rows_in_period(periods) : 0;
    if (rows && !(rows->flags & BATCH_TIMELINE) && !periods->cutter.open) {
        periods->batch = NULL;
        *batch = rows;
        return TBT_OK;
    }
    TRY(reader_new_batch(reader, BATCH_DETACHED, batch));
    if (!rows || (end == periods->taken && end < rows->samples.count)) {
        cut(periods, rows ? rows->samples.items[end].time : ABSENT, *batch);
        return TBT_OK;
    }
    cutter_copy(&periods->cutter, rows, periods->taken, end, periods->end, *batch);
    (*batch)->failed |= !cutter_follow(&periods->cutter, rows, periods->taken, end);
    periods->taken = end;
    if (end == rows->samples.count) {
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

tbt_status stage_cut_periods(tbt_reader **reader, uint64_t length)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct periods), .next = periods_next, .release = periods_release};
    struct periods *periods = stage_new(reader, &ops, 0);
    if (!periods)
        return session_out_of_memory((*reader)->session);
    periods->length = length;
    return TBT_OK;
}
