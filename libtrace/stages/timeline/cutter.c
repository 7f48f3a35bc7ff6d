/* Follows what is open, and makes the rows on both sides of a cut. */
#include "libtrace/stages/timeline/cutter.h"

#include "libtrace/base/json.h"
#include "libtrace/model/timeline.h"
#include "libtrace/model/trace_source.h"
#include "libtrace/stages/timeline/timed_pieces.h"

enum {
    EVENT_OVERHEAD = 80, /* bytes of JSON for the members that a row's columns hold */
    /* Counters and states may take one part in so many of the room. Async events get less, since
     * they are written at both ends of a part. */
    HOLDING_SHARE = 4,
    ASYNC_SHARE = 12,
    /* Bounds the memory where a producer begins async events and never ends them. */
    MOST_ROOM = 24 * MIB,
};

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
    v8_state_release(&cutter->profiles);
    cutter->open = NULL;
}

uint64_t restated_size(const tbt_batch *batch, const struct sample *row)
{
    return EVENT_OVERHEAD + row->source.length +
           catalog_bytes(batch->session->catalog, row_name(batch, row)).length;
}

static bool is_snapshot(const tbt_batch *batch, const struct sample *row)
{
    return row->shape == SHAPE_ASYNC_STEP && trace_source_of(batch, row).phase == 'O';
}

/* Each argument of a counter is a series of its own, which an event without it does not replace. */
uint64_t row_holding_chain(const tbt_batch *batch, const struct sample *row)
{
    if (!shape_holds(row->shape) && !is_snapshot(batch, row))
        return 0;
    uint64_t series = 0;
    struct bytes arguments = trace_source_of(batch, row).arguments;
    if (row->shape == SHAPE_COUNTER && arguments.length) {
        struct json json = json_over(arguments);
        for (struct bytes key, value; json_next_member(&json, &key, &value);)
            series += hash_bytes(0, key);
    }
    return hash_pair(row_chain(batch, row), series);
}

static bool is_beginning(enum row_shape shape)
{
    return shape == SHAPE_BEGIN || shape == SHAPE_ASYNC_BEGIN;
}

static void end_latest(struct cutter *cutter, struct map_entry *latest)
{
    if (!latest || !latest->value)
        return;
    struct followed_row *over = &cutter->rows.items[latest->value - 1];
    over->row = NULL;
    latest->value = over->outer;
}

/* `now` is the time of the last row that is followed. */
static bool follow_row(struct cutter *cutter, const tbt_batch *batch, const struct sample *row,
                       uint64_t now)
{
    if (row->shape == SHAPE_SPAN)
        return row->time == ABSENT || row_end(row) <= now ||
               ARRAY_PUSH(&cutter->rows, (struct followed_row){row, 0});
    if (row->shape == SHAPE_END || row->shape == SHAPE_ASYNC_END) {
        uint64_t chain = row_chain(batch, row);
        end_latest(cutter, map_find(&cutter->latest, chain, 0));
        /* An object's last snapshot goes with it, unless the object goes on after a cut. */
        if (row->shape == SHAPE_ASYNC_END && !row_is_supplied_end(row))
            end_latest(cutter, map_find(&cutter->latest, hash_pair(chain, 0), 0));
        return true;
    }
    uint64_t held = row_holding_chain(batch, row);
    if (!held && !is_beginning(row->shape))
        return true;
    struct map_entry *latest = map_entry(&cutter->latest, held ? held : row_chain(batch, row), 0);
    if (held)
        end_latest(cutter, latest);
    if (!latest || !ARRAY_PUSH(&cutter->rows, (struct followed_row){row, (uint32_t)latest->value}))
        return false;
    latest->value = cutter->rows.count;
    return true;
}

static void forget_excess(struct cutter *cutter)
{
    tbt_batch *open = cutter->open;
    uint64_t room = cutter->room ? MIN(cutter->room, MOST_ROOM) : MOST_ROOM;
    uint64_t holding_room = room / HOLDING_SHARE;
    uint64_t async_room = room / ASYNC_SHARE;
    for (size_t i = open->samples.count; i-- > 0;) {
        struct sample *row = &open->samples.items[i];
        /* The states of a whole recording are few, and some viewers need them. */
        if (shape_is_on_thread(row->shape) || !row->count ||
            (row->shape == SHAPE_STATE && row->time != ABSENT))
            continue;
        uint64_t *left = shape_holds(row->shape) ? &holding_room : &async_room;
        if (restated_size(open, row) <= *left) {
            *left -= restated_size(open, row);
            continue;
        }
        row->count = 0;
        cutter->has_forgotten |= row->time != ABSENT;
    }
    batch_remove_uncounted(open);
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
    bool has_room = v8_state_follow(&cutter->profiles, batch, first, end);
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
    if (open)
        forget_excess(cutter);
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
        bool needs_end = is_beginning(begun->shape) && !(begun->marks & MARK_ENDLESS);
        struct sample *end = needs_end ? copy_row(cutter, begun) : NULL;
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
    if (cutter->has_forgotten)
        session_note(out->session, "too many async events or counters are open at a cut to restate "
                                   "them all; the newest are");
    copier_begin(&cutter->copier, cutter->open, out);
    ARRAY_EACH(row, &cutter->open->samples) {
        bool is_open =
            row->time == ABSENT ? untimed : row->shape != SHAPE_SPAN || row_end(row) > time;
        struct sample *restated = is_open ? copy_row(cutter, row) : NULL;
        if (restated && row->time != ABSENT)
            row_clip_start(out, restated, time);
    }
    v8_state_restate(&cutter->profiles, time, out);
}

void cutter_copy(struct cutter *cutter, const tbt_batch *batch, struct batch_place *place,
                 struct batch_place end, uint64_t until, tbt_batch *out)
{
    copier_begin(&cutter->copier, batch, out);
    while (place->sample < end.sample || place->record < end.record) {
        bool is_row = !batch_place_at_record(batch, *place);
        copier_copy_next(&cutter->copier, place);
        if (is_row && !out->failed)
            row_clip_end(out, ARRAY_LAST(&out->samples), until);
    }
}

uint64_t time_of_place(const tbt_batch *batch, struct batch_place place)
{
    if (!batch_place_at_record(batch, place))
        return batch->samples.items[place.sample].time;
    const struct record *record = &batch->records.items[place.record];
    return record_is_timed_piece(batch, record) ? record->time : ABSENT;
}

struct batch_place place_of_time(const tbt_batch *batch, struct batch_place place, uint64_t time)
{
    for (; !batch_place_at_end(batch, place); place = batch_place_after(batch, place)) {
        uint64_t own = time_of_place(batch, place);
        if (own != ABSENT && own >= time)
            break;
    }
    return place;
}
