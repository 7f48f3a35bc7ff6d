/* Holds the stream until the pace is known, and then keeps the open spans of each thread. */
#include "libtrace/stages/timeline/nest.h"

#include <inttypes.h>

#include "libtrace/io/spool.h"
#include "libtrace/model/copier.h"
#include "libtrace/model/label.h"
#include "libtrace/model/timeline.h"
#include "libtrace/model/weight.h"
#include "libtrace/stages/timeline/pace.h"

enum {
    HOLDING_BUDGET = 16 * MIB,
    /* Threads that have only a name are numbered from here, above all of Linux's ids. */
    FIRST_SUPPLIED_TID = 1 << 23,
};

struct nested_call {
    uint64_t start;
    uint32_t name; /* string */
};

struct nested_thread {
    struct sample row; /* what its spans have in common; its time is where the last sample ends */
    long double owed;  /* the fraction of a nanosecond that has not been drawn yet */
    uint64_t last_length;
    ARRAY(struct nested_call) open; /* the outermost first */
};

struct nest {
    tbt_reader base;
    struct spool held;
    size_t released;
    struct pace_finder finder;
    struct event_pace pace;
    bool is_beside_spans; /* which the samples' spans would not nest with */

    tbt_batch *rows; /* taken up to `place` */
    struct batch_place place;
    struct copier copier;
    ARRAY(struct nested_thread) threads;
    struct map thread_numbers; /* from 1 */
    struct map span_events;    /* by run */
    size_t finished;           /* threads, after the stream's end */
    ARRAY(uint32_t) names;     /* of the present sample's frames, the innermost first */
    struct buffer label;
};

static uint32_t span_event_of(struct nest *nest, uint32_t run, tbt_batch *out)
{
    struct catalog *catalog = nest->base.session->catalog;
    struct map_entry *entry = map_entry(&nest->span_events, run, 0);
    out->failed |= !entry;
    if (entry && !entry->value) {
        entry->value = catalog_add_event(
            catalog, (struct event){.run = run,
                                    .name = catalog_intern_text(catalog, SPAN_EVENT),
                                    .unit = catalog_intern_text(catalog, "nanoseconds"),
                                    .flags = EVENT_TIMELINE});
        batch_announce_run(out, run);
    }
    return entry ? (uint32_t)entry->value : 0;
}

/* Each CPU has an idle task, and all those have the tid 0. NULL when out of memory. */
static struct nested_thread *thread_of(struct nest *nest, const struct sample *row, tbt_batch *out)
{
    bool lacks_tid = row->tid == ABSENT_ID || (row->tid == 0 && row->cpu != ABSENT_ID);
    uint32_t other_key = row->tid == ABSENT_ID ? row->thread_name : lacks_tid ? row->cpu : 0;
    struct map_entry *entry =
        map_entry(&nest->thread_numbers, row_thread(nest->rows, row), other_key);
    if (entry && !entry->value) {
        struct nested_thread thread = {.row = BLANK_SAMPLE};
        thread.row.shape = SHAPE_SPAN;
        thread.row.time = 0;
        thread.row.event =
            span_event_of(nest, catalog_event(out->session->catalog, row->event)->run, out);
        thread.row.pid = row->pid == ABSENT_ID ? FIRST_SUPPLIED_TID : row->pid;
        thread.row.tid = lacks_tid || nest->is_beside_spans
                             ? FIRST_SUPPLIED_TID + (uint32_t)nest->threads.count
                             : row->tid;
        if (ARRAY_PUSH(&nest->threads, thread))
            entry->value = nest->threads.count;
    }
    return entry && entry->value ? &nest->threads.items[entry->value - 1] : NULL;
}

/* Ends all but the `kept` outermost spans. Of two that are equally long, viewers take the first as
 * the outer one. */
static void close_calls(struct nested_thread *thread, size_t kept, tbt_batch *out)
{
    for (size_t i = kept; i < thread->open.count; i++) {
        struct nested_call call = thread->open.items[i];
        struct frame frame = {.form = FRAME_NAME};
        frame.symbol = catalog_intern_symbol(out->session->catalog,
                                             (struct symbol){.start = ABSENT, .name = call.name});
        struct sample span = thread->row;
        span.time = call.start;
        span.weight = thread->row.time - call.start;
        span.stack = batch_add_node(out, 0, batch_add_frame(out, &frame));
        batch_add_sample(out, &span);
    }
    thread->open.count = kept;
}

static bool list_names(struct nest *nest, uint32_t node)
{
    struct catalog *catalog = nest->base.session->catalog;
    bool has_room = true;
    nest->names.count = 0;
    do {
        const struct frame *frame = batch_frame_of(nest->rows, node);
        for (uint32_t id = frame->symbol; id; id = catalog_symbol(catalog, id)->outer)
            has_room &= ARRAY_PUSH(&nest->names, catalog_symbol(catalog, id)->name);
        if (!frame->symbol) {
            nest->label.length = 0;
            frame_put_label(nest->rows, frame, &nest->label);
            has_room &=
                ARRAY_PUSH(&nest->names, catalog_intern(catalog, buffer_bytes(&nest->label)));
        }
        node = batch_caller_of(nest->rows, node);
    } while (node);
    return has_room && !nest->label.failed;
}

static void open_calls(const struct nest *nest, struct nested_thread *thread, tbt_batch *out)
{
    size_t depth = nest->names.count;
    size_t shared = 0;
    while (shared < MIN(depth, thread->open.count) &&
           thread->open.items[shared].name == nest->names.items[depth - 1 - shared])
        shared++;
    close_calls(thread, shared, out);
    for (; shared < depth; shared++)
        out->failed |=
            !ARRAY_PUSH(&thread->open, (struct nested_call){thread->row.time,
                                                            nest->names.items[depth - 1 - shared]});
}

static uint64_t take_length(struct nested_thread *thread, long double nanoseconds)
{
    thread->owed = MIN(thread->owed + nanoseconds, (long double)(INT64_MAX / 2));
    uint64_t length = (uint64_t)MAX(thread->owed + 0.5L, 0.0L);
    thread->owed -= (long double)length;
    return length;
}

static void take_names(struct nest *nest, struct nested_thread *thread, const struct sample *row)
{
    struct catalog *catalog = nest->base.session->catalog;
    thread->row.process_name = row->process_name ? row->process_name : thread->row.process_name;
    if (!nest->is_beside_spans) {
        thread->row.thread_name = row->thread_name ? row->thread_name : thread->row.thread_name;
    } else if (!thread->row.thread_name) {
        nest->label.length = 0;
        buffer_printf(&nest->label, "%s of %s", catalog_text(catalog, nest->pace.event_name),
                      row->thread_name ? catalog_text(catalog, row->thread_name) : "thread");
        if (row->tid != ABSENT_ID)
            buffer_printf(&nest->label, " %" PRIu32, row->tid);
        thread->row.thread_name = catalog_intern(catalog, buffer_bytes(&nest->label));
    }
}

static void take_sample(struct nest *nest, const struct sample *row, tbt_batch *out)
{
    const struct event *event = catalog_event(out->session->catalog, row->event);
    if (event->name != nest->pace.event_name)
        return;
    if (weight_is_negative(event_notation(event), row->weight)) {
        session_warn(out->session, "a span cannot be negative, so such weights are left out");
        return;
    }
    struct nested_thread *thread = thread_of(nest, row, out);
    out->failed |= !thread || !list_names(nest, row->stack);
    if (out->failed || !thread)
        return;
    uint64_t length = take_length(thread, (long double)row->weight * nest->pace.nanoseconds);
    if (!length)
        return;
    uint64_t gap = row->time == ABSENT ? 0 : row->time - MIN(row->time, thread->row.time);
    if (gap > (thread->open.count ? MAX(length, thread->last_length) / 2 : 0)) {
        close_calls(thread, 0, out);
        thread->row.time = row->time;
    }
    open_calls(nest, thread, out);
    thread->row.time += MIN(length, ABSENT - 1 - thread->row.time);
    thread->last_length = length;
    take_names(nest, thread, row);
}

/* A deep stack gives many spans, so one batch of samples may fill several. */
static void take_some(struct nest *nest, tbt_batch *out)
{
    const tbt_batch *rows = nest->rows;
    copier_begin(&nest->copier, rows, out);
    for (; !batch_place_at_end(rows, nest->place) && !batch_is_full(out);
         nest->place = batch_place_after(rows, nest->place)) {
        if (batch_place_at_record(rows, nest->place)) {
            const struct record *record = &rows->records.items[nest->place.record];
            if (record->kind != RECORD_WATERMARK && !record_is_context(record))
                copier_copy_record(&nest->copier, record);
            continue;
        }
        const struct sample *row = &rows->samples.items[nest->place.sample];
        if (row->shape == SHAPE_SAMPLE)
            take_sample(nest, row, out);
        else
            copier_copy_sample(&nest->copier, row);
    }
}

/* Spans may have gone by before the first sample, and so before this stage was there. */
static bool has_spans(const tbt_session *session)
{
    uint32_t name = catalog_intern_text(session->catalog, SPAN_EVENT);
    bool is_selected = !session->settings.selection.events.count;
    ARRAY_EACH(selected, &session->settings.selection.events)
        is_selected |= *selected == name;
    ARRAY_EACH(event, &session->catalog->events) {
        if (event->name == name && event->flags & EVENT_TIMELINE)
            return is_selected;
    }
    return false;
}

static tbt_status hold_all(struct nest *nest)
{
    for (;;) {
        tbt_batch *batch;
        TRY(tbt_reader_next(nest->base.source, &batch));
        if (!batch)
            break;
        batch->failed |= !pace_finder_add(&nest->finder, batch);
        TRY(spool_put(&nest->held, batch));
    }
    nest->pace = pace_finder_choose(&nest->finder, nest->base.session);
    nest->is_beside_spans = has_spans(nest->base.session);
    return TBT_OK;
}

static tbt_status nest_next(tbt_reader *reader, tbt_batch **batch)
{
    struct nest *nest = (struct nest *)reader;
    if (!reader->source->ended)
        TRY(hold_all(nest));
    if (nest->rows && batch_place_at_end(nest->rows, nest->place)) {
        tbt_batch_free(nest->rows);
        nest->rows = NULL;
    }
    if (!nest->rows && nest->held.held) {
        nest->place = (struct batch_place){0};
        TRY(spool_take(&nest->held, nest->released++, &nest->rows));
    }
    if (!nest->rows && nest->finished == nest->threads.count)
        return TBT_OK;
    TRY(reader_new_batch(reader, BATCH_TIMELINE, batch));
    if (nest->rows)
        take_some(nest, *batch);
    while (!nest->rows && nest->finished < nest->threads.count && !batch_is_full(*batch))
        close_calls(&nest->threads.items[nest->finished++], 0, *batch);
    return TBT_OK;
}

static void nest_release(tbt_reader *reader)
{
    struct nest *nest = (struct nest *)reader;
    spool_release(&nest->held);
    pace_finder_release(&nest->finder);
    tbt_batch_free(nest->rows);
    copier_release(&nest->copier);
    ARRAY_EACH(thread, &nest->threads)
        ARRAY_RELEASE(&thread->open);
    ARRAY_RELEASE(&nest->threads);
    map_release(&nest->thread_numbers);
    map_release(&nest->span_events);
    ARRAY_RELEASE(&nest->names);
    buffer_release(&nest->label);
}

tbt_status stage_nest(tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct nest), .next = nest_next, .release = nest_release};
    struct nest *nest = stage_new(reader, &ops, STREAM_NESTED);
    if (!nest)
        return session_out_of_memory((*reader)->session);
    nest->base.traits &= ~(unsigned)(STREAM_ORDERED | STREAM_FLAT);
    spool_init(&nest->held, nest->base.session, HOLDING_BUDGET);
    return TBT_OK;
}
