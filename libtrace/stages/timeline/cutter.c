/* Follows what is open, and makes the rows on both sides of a cut. */
#include "libtrace/stages/timeline/cutter.h"

#include "libtrace/model/timeline.h"

struct followed_row {
    const struct sample *row; /* NULL once it is over */
    uint32_t outer;           /* the open row of its chain before it, plus 1 */
};

void cutter_release(struct cutter *cutter)
{
    tbt_batch_free(cutter->open);
    ARRAY_RELEASE(&cutter->rows);
    map_release(&cutter->latest);
    copier_release(&cutter->copier);
    cutter->open = NULL;
}

static bool is_beginning(enum row_shape shape)
{
    return shape == SHAPE_BEGIN || shape == SHAPE_ASYNC_BEGIN;
}

/* `now` is the time of the last row that is followed. */
static bool follow_row(struct cutter *cutter, const tbt_batch *batch, const struct sample *row,
                       uint64_t now)
{
    if (row->shape == SHAPE_SPAN)
        return row->time == ABSENT || row_end(row) <= now ||
               ARRAY_PUSH(&cutter->rows, (struct followed_row){row, 0});
    bool ends = row->shape == SHAPE_END || row->shape == SHAPE_ASYNC_END;
    bool replaces = shape_holds(row->shape);
    if (!ends && !replaces && !is_beginning(row->shape))
        return true;
    struct map_entry *latest = map_entry(&cutter->latest, row_chain(batch, row), 0);
    if (!latest)
        return false;
    if (latest->value && (ends || replaces)) {
        struct followed_row *over = &cutter->rows.items[latest->value - 1];
        over->row = NULL;
        latest->value = over->outer;
    }
    if (ends)
        return true;
    if (!ARRAY_PUSH(&cutter->rows, (struct followed_row){row, (uint32_t)latest->value}))
        return false;
    latest->value = cutter->rows.count;
    return true;
}

static void keep_rows(struct cutter *cutter, const tbt_batch *from, size_t first, size_t end,
                      tbt_batch *open)
{
    copier_begin(&cutter->copier, from, open);
    for (size_t i = first; i < end; i++) {
        if (cutter->rows.items[i].row)
            copier_copy_sample(&cutter->copier, cutter->rows.items[i].row);
    }
}

bool cutter_follow(struct cutter *cutter, const tbt_batch *batch, size_t first, size_t end)
{
    if (first == end || !(batch->flags & BATCH_TIMELINE))
        return true;
    uint64_t now = batch->samples.items[end - 1].time;
    now = now == ABSENT ? 0 : now;
    bool has_room = true;
    cutter->rows.count = 0;
    map_clear(&cutter->latest);
    for (size_t i = 0; cutter->open && i < cutter->open->samples.count; i++)
        has_room &= follow_row(cutter, cutter->open, &cutter->open->samples.items[i], now);
    size_t earlier = cutter->rows.count;
    for (size_t i = first; i < end; i++)
        has_room &= follow_row(cutter, batch, &batch->samples.items[i], now);

    tbt_batch *open = tbt_batch_new(batch->session);
    if (open && cutter->open)
        keep_rows(cutter, cutter->open, 0, earlier, open);
    if (open)
        keep_rows(cutter, batch, earlier, cutter->rows.count, open);
    tbt_batch_free(cutter->open);
    cutter->open = open;
    return has_room && open && !batch_failed(open);
}

bool cutter_has_spans_after(const struct cutter *cutter, uint64_t time)
{
    for (size_t i = 0; cutter->open && i < cutter->open->samples.count; i++) {
        const struct sample *row = &cutter->open->samples.items[i];
        if (row->shape == SHAPE_SPAN && row_end(row) > time)
            return true;
    }
    return false;
}

void cutter_forget_spans(struct cutter *cutter)
{
    if (!cutter->open)
        return;
    ARRAY_EACH(row, &cutter->open->samples)
        row->count = shape_holds(row->shape) ? row->count : 0;
    batch_remove_uncounted(cutter->open);
}

/* NULL when out of memory. */
static struct sample *copy_row(struct cutter *cutter, const struct sample *row)
{
    copier_copy_sample(&cutter->copier, row);
    return cutter->copier.to->failed ? NULL : ARRAY_LAST(&cutter->copier.to->samples);
}

void cutter_close(struct cutter *cutter, uint64_t time, tbt_batch *out)
{
    if (!cutter->open)
        return;
    copier_begin(&cutter->copier, cutter->open, out);
    for (size_t i = cutter->open->samples.count; i-- > 0;) {
        const struct sample *begun = &cutter->open->samples.items[i];
        struct sample *end = is_beginning(begun->shape) ? copy_row(cutter, begun) : NULL;
        if (!end)
            continue;
        row_mark(out, end, MARK_CUT_END);
        end->marks &= (uint16_t)~MARK_CUT_START;
        end->shape = begun->shape == SHAPE_BEGIN ? SHAPE_END : SHAPE_ASYNC_END;
        end->time = time;
    }
}

void cutter_restate(struct cutter *cutter, uint64_t time, bool untimed, tbt_batch *out)
{
    if (!cutter->open)
        return;
    copier_begin(&cutter->copier, cutter->open, out);
    ARRAY_EACH(row, &cutter->open->samples) {
        bool is_open =
            row->time == ABSENT ? untimed : row->shape != SHAPE_SPAN || row_end(row) > time;
        struct sample *restated = is_open ? copy_row(cutter, row) : NULL;
        if (restated)
            row_clip_start(out, restated, time);
    }
}

void cutter_copy(struct cutter *cutter, const tbt_batch *batch, size_t first, size_t end,
                 uint64_t until, tbt_batch *out)
{
    copier_begin(&cutter->copier, batch, out);
    struct batch_place place = {
        first, ARRAY_COUNT_WHILE(record, &batch->records, record->position < first)};
    while (place.sample < end ||
           (end == batch->samples.count && !batch_place_at_end(batch, place))) {
        bool is_row = !batch_place_at_record(batch, place);
        copier_copy_next(&cutter->copier, &place);
        if (is_row && !out->failed)
            row_clip_end(out, ARRAY_LAST(&out->samples), until);
    }
}
