/* Keeps the open spans of each thread, and gives a sample whenever they change. */
#include "libtrace/stages/timeline/flatten.h"

#include "libtrace/base/words.h"
#include "libtrace/model/copier.h"
#include "libtrace/model/timeline.h"

enum {
    /* Spans that outlast their callers. Thousands of requests on one thread make no call stack. */
    MOST_OVERLAPS = 16
};

struct open_span {
    struct time_range whole; /* before any cut */
    uint64_t end;            /* ABSENT until its end row comes */
    uint64_t first_end;      /* of this span and all around it */
    struct frame frame;
    struct mapping mapping; /* of the frame */
    uint32_t event;
    uint32_t track; /* its row's tid, which its end has too */
    uint32_t node;  /* in the batch that is being made, if it is among the thread's placed spans */
};

struct flat_thread {
    struct sample row; /* what its samples have in common; its time is where the next one starts */
    ARRAY(struct open_span) spans; /* the outermost first */
    uint64_t left_out;             /* begins that were too deep, and have not ended */
    size_t placed; /* how many of them have a node in the batch that is being made */
};

struct flatten {
    tbt_reader base;
    enum flat_count count;
    ARRAY(struct flat_thread) threads;
    struct map thread_numbers; /* from 1 */
    struct map names;          /* that states have given to threads and processes */
    struct copier copier;
    tbt_batch *rows; /* taken up to `place` */
    struct batch_place place;
    tbt_batch *out;
    size_t finished; /* threads, after the stream's end */
};

enum name_owner {
    OF_THREAD,
    OF_PROCESS,
};

static uint64_t owner_key(const tbt_batch *batch, struct sample row, enum name_owner owner)
{
    row.tid = owner == OF_PROCESS ? ABSENT_ID : row.tid;
    return row_thread(batch, &row);
}

static void note_names(struct flatten *flatten, const tbt_batch *batch, const struct sample *row)
{
    const uint32_t names[] = {[OF_THREAD] = row->thread_name, [OF_PROCESS] = row->process_name};
    for (enum name_owner owner = OF_THREAD; owner <= OF_PROCESS; owner++) {
        if (names[owner])
            flatten->out->failed |=
                !map_set(&flatten->names, owner_key(batch, *row, owner), owner, names[owner]);
    }
}

static void give_names(const struct flatten *flatten, const tbt_batch *batch, struct sample *row)
{
    uint32_t *names[] = {[OF_THREAD] = &row->thread_name, [OF_PROCESS] = &row->process_name};
    for (enum name_owner owner = OF_THREAD; owner <= OF_PROCESS; owner++) {
        if (!*names[owner] && flatten->names.entries.count)
            *names[owner] =
                (uint32_t)map_get(&flatten->names, owner_key(batch, *row, owner), owner);
    }
}

/* Takes the first row of a thread. */
static void note_sums(const tbt_batch *batch, const struct sample *row)
{
    struct bytes name = catalog_bytes(batch->session->catalog, row_name(batch, row));
    if (row->time == 0 && words_equal(name, "Total ExecuteCompiler"))
        session_note(batch->session,
                     "clang's \"Total\" spans repeat the compiler's time on threads of their own; "
                     "--tid with the compiler's thread leaves them out");
}

/* NULL when out of memory. */
static struct flat_thread *thread_of(struct flatten *flatten, const tbt_batch *batch,
                                     const struct sample *row, const struct sample *shown)
{
    const struct sample *owner = row->marks & MARK_SPILLED ? shown : row;
    struct map_entry *entry = map_entry(&flatten->thread_numbers, row_thread(batch, owner), 0);
    if (entry && !entry->value) {
        struct flat_thread thread = {.row = BLANK_SAMPLE};
        thread.row.time = row->time;
        thread.row.pid = row->pid;
        thread.row.tid = shown->tid;
        thread.row.event = row->event;
        thread.row.count = flatten->count == COUNT_STRETCHES;
        give_names(flatten, batch, &thread.row);
        note_sums(batch, row);
        if (ARRAY_PUSH(&flatten->threads, thread))
            entry->value = flatten->threads.count;
    }
    return entry && entry->value ? &flatten->threads.items[entry->value - 1] : NULL;
}

/* Call it when the spans from `index` on have changed. */
static void restack(struct flat_thread *thread, size_t index)
{
    struct open_span *spans = thread->spans.items;
    thread->placed = MIN(thread->placed, index);
    for (; index < thread->spans.count; index++)
        spans[index].first_end = MIN(spans[index].end, index ? spans[index - 1].first_end : ABSENT);
}

static uint32_t place_span(const struct open_span *span, uint32_t caller, tbt_batch *out)
{
    struct frame frame = span->frame;
    frame.mapping = frame.mapping ? batch_add_mapping(out, &span->mapping) : 0;
    return batch_add_node(out, caller, batch_add_frame(out, &frame));
}

/* The node of the innermost open span, or 0. */
static uint32_t place_open_spans(struct flat_thread *thread, tbt_batch *out)
{
    struct open_span *spans = thread->spans.items;
    for (; thread->placed < thread->spans.count; thread->placed++) {
        struct open_span *span = &spans[thread->placed];
        span->node = place_span(span, thread->placed ? span[-1].node : 0, out);
    }
    return thread->spans.count ? ARRAY_LAST(&thread->spans)->node : 0;
}

static void give_time_until(struct flat_thread *thread, uint64_t time, tbt_batch *out)
{
    if (time <= thread->row.time)
        return;
    if (thread->spans.count) {
        struct sample sample = thread->row;
        sample.event = ARRAY_LAST(&thread->spans)->event;
        sample.stack = place_open_spans(thread, out);
        sample.weight = time - sample.time;
        batch_add_sample(out, &sample);
    }
    thread->row.time = time;
}

/* Closes the spans that end by `time`, which may be ABSENT for all that have an end. */
static void close_until(struct flat_thread *thread, uint64_t time, tbt_batch *out)
{
    while (thread->spans.count) {
        uint64_t end = ARRAY_LAST(&thread->spans)->first_end;
        if (end == ABSENT || end > time)
            return;
        give_time_until(thread, end, out);
        size_t index = thread->spans.count - 1;
        while (thread->spans.items[index].end != end)
            index--;
        ARRAY_REMOVE(&thread->spans, index, 1);
        restack(thread, index);
    }
}

static void end_span(struct flat_thread *thread, const tbt_batch *batch, const struct sample *row)
{
    const struct catalog *catalog = batch->session->catalog;
    if (thread->left_out) {
        thread->left_out--;
        return;
    }
    for (size_t index = thread->spans.count; index-- > end_reach(thread->spans.count);) {
        const struct open_span *span = &thread->spans.items[index];
        if (span->end == ABSENT && span->track == row->tid &&
            end_matches(catalog, row_name(batch, row),
                        catalog_symbol(catalog, span->frame.symbol)->name)) {
            ARRAY_REMOVE(&thread->spans, index, 1);
            restack(thread, index);
            return;
        }
    }
}

static struct open_span span_of(const tbt_batch *batch, const struct sample *row)
{
    struct open_span span = {.end = row->shape == SHAPE_SPAN ? row_end(row) : ABSENT,
                             .frame = *batch_frame_of(batch, row->stack),
                             .event = row->event,
                             .track = row->tid};
    span.whole = row->shape == SHAPE_SPAN ? row_uncut(batch, row) : NO_TIME_RANGE;
    span.mapping = batch->mappings.items[span.frame.mapping];
    return span;
}

static void count_span(const struct flat_thread *thread, const struct open_span *span,
                       uint32_t caller, tbt_batch *out)
{
    struct sample sample = thread->row;
    sample.event = span->event;
    sample.stack = place_span(span, caller, out);
    sample.count = 1;
    batch_add_sample(out, &sample);
}

/* The span that is dropped lies under the new one until it ends, so it has no self time to lose. */
static void limit_overlaps(struct flat_thread *thread, uint64_t end)
{
    const struct open_span *spans = thread->spans.items;
    size_t overlaps = 0;
    size_t index = thread->spans.count;
    for (; index && spans[index - 1].first_end < end; index--)
        overlaps +=
            spans[index - 1].end != ABSENT && spans[index - 1].end > spans[index - 1].first_end;
    if (overlaps < MOST_OVERLAPS)
        return;
    ARRAY_REMOVE(&thread->spans, index, 1);
    restack(thread, index);
}

/* Of spans that start together, the longer is the outer one. */
static bool open_span(tbt_session *session, struct flat_thread *thread, struct open_span span)
{
    if (span.end <= thread->row.time)
        return true;
    if (span.end != ABSENT)
        limit_overlaps(thread, span.end);
    if (thread->spans.count >= LIMIT_STACK_DEPTH) {
        session_warn(
            session,
            "a thread has over %d open spans; the time of deeper ones goes to their callers",
            LIMIT_STACK_DEPTH);
        thread->left_out += span.end == ABSENT;
        return true;
    }
    if (!ARRAY_RESERVE(&thread->spans, 1))
        return false;
    struct open_span *spans = thread->spans.items;
    size_t index = thread->spans.count++;
    for (; index && spans[index - 1].whole.first == span.whole.first &&
           spans[index - 1].whole.last < span.whole.last;
         index--)
        spans[index] = spans[index - 1];
    spans[index] = span;
    restack(thread, index);
    return true;
}

static void take_row(struct flatten *flatten, const tbt_batch *batch, const struct sample *row)
{
    tbt_batch *out = flatten->out;
    if (row->shape == SHAPE_SAMPLE) {
        struct sample named = *row;
        give_names(flatten, batch, &named);
        copier_copy_sample(&flatten->copier, &named);
    }
    if (row->shape == SHAPE_STATE)
        note_names(flatten, batch, row);
    if (!shape_is_on_thread(row->shape) || row->time == ABSENT)
        return;
    /* A viewer cannot draw two stacks at a time on one thread, but a report can add them up. */
    bool is_apart = flatten->count == COUNT_STRETCHES && !(row->marks & MARK_SPILLED);
    struct sample shown = is_apart ? *row : row_on_own_thread(batch, *row);
    struct flat_thread *thread = thread_of(flatten, batch, row, &shown);
    out->failed |= !thread;
    if (!thread)
        return;
    close_until(thread, row->time, out);
    give_time_until(thread, row->time, out);
    thread->row.thread_name = shown.thread_name ? shown.thread_name : thread->row.thread_name;
    thread->row.process_name = row->process_name ? row->process_name : thread->row.process_name;
    if (row->shape == SHAPE_END) {
        end_span(thread, batch, row);
        return;
    }
    struct open_span span = span_of(batch, row);
    if (flatten->count != COUNT_STRETCHES)
        count_span(thread, &span, flatten->count == COUNT_SPANS ? 0 : place_open_spans(thread, out),
                   out);
    out->failed |= !open_span(batch->session, thread, span);
}

/* Deep stacks take many nodes, so one batch of spans may fill several. */
static void take_some(struct flatten *flatten)
{
    const tbt_batch *batch = flatten->rows;
    struct batch_place place = flatten->place;
    copier_begin(&flatten->copier, batch, flatten->out);
    for (; !batch_place_at_end(batch, place) && !batch_is_full(flatten->out);
         place = batch_place_after(batch, place)) {
        if (!batch_place_at_record(batch, place))
            take_row(flatten, batch, &batch->samples.items[place.sample]);
        else if (batch->records.items[place.record].kind != RECORD_WATERMARK)
            copier_copy_record(&flatten->copier, &batch->records.items[place.record]);
    }
    flatten->place = place;
    flatten->out->flags = (batch->flags & ~(unsigned)BATCH_TIMELINE) | BATCH_DETACHED;
}

static tbt_status flatten_next(tbt_reader *reader, tbt_batch **batch)
{
    struct flatten *flatten = (struct flatten *)reader;
    if (!flatten->rows || batch_place_at_end(flatten->rows, flatten->place)) {
        tbt_batch_free(flatten->rows);
        flatten->place = (struct batch_place){0};
        TRY(tbt_reader_next(reader->source, &flatten->rows));
    }
    if (!flatten->rows && flatten->finished == flatten->threads.count)
        return TBT_OK;
    TRY(reader_new_batch(reader, BATCH_DETACHED, batch));
    flatten->out = *batch;
    ARRAY_EACH(thread, &flatten->threads)
        thread->placed = 0;
    if (flatten->rows)
        take_some(flatten);
    while (!flatten->rows && flatten->finished < flatten->threads.count && !batch_is_full(*batch))
        close_until(&flatten->threads.items[flatten->finished++], ABSENT, *batch);
    return TBT_OK;
}

static void flatten_release(tbt_reader *reader)
{
    struct flatten *flatten = (struct flatten *)reader;
    ARRAY_EACH(thread, &flatten->threads)
        ARRAY_RELEASE(&thread->spans);
    ARRAY_RELEASE(&flatten->threads);
    map_release(&flatten->thread_numbers);
    map_release(&flatten->names);
    copier_release(&flatten->copier);
    tbt_batch_free(flatten->rows);
}

tbt_status stage_flatten(tbt_reader **reader, enum flat_count count)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct flatten), .next = flatten_next, .release = flatten_release};
    struct flatten *flatten = stage_new(reader, &ops, STREAM_FLAT);
    if (!flatten)
        return session_out_of_memory((*reader)->session);
    flatten->count = count;
    (*reader)->traits &= ~(unsigned)STREAM_ORDERED;
    return TBT_OK;
}
