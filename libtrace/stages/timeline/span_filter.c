/* A begin cannot be judged until its end has come or the least duration has passed, so batches wait
 * in the spool for that long, and the verdicts on their rows wait in a set of bits. */
#include "libtrace/stages/timeline/span_filter.h"

#include "libtrace/base/words.h"
#include "libtrace/io/spool.h"
#include "libtrace/model/row_labels.h"
#include "libtrace/model/timeline.h"
#include "libtrace/model/trace_source.h"

enum {
    HOLDING_BUDGET = 16 * MIB,
    WORD_BITS = 64,
    SWEEP_EVERY = 1024, /* whole spans that seem open on a thread */
};

/* Rows are numbered from the start of the stream. */
struct begun_span {
    uint64_t row;
    uint64_t start;
    size_t flows_before; /* how many of the thread's flows came before it */
    bool lacks_label;
};

struct whole_span {
    uint64_t start;
    uint64_t end;
    bool is_rejected;
};

struct filtered_thread {
    ARRAY(struct begun_span) begun;
    ARRAY(struct whole_span) whole; /* the innermost last; some may be over */
    ARRAY(uint64_t) flows;          /* rows in a span that has begun and may yet prove too short */
    ARRAY(uint64_t) pending;        /* rows of flows that end in the next span */
};

struct held_batch {
    uint64_t time; /* that settles its rows, but for the pending flows */
    uint64_t end;  /* of its rows */
};

struct span_filter {
    tbt_reader base;
    const struct selection *selection;
    ARRAY(struct filtered_thread) threads;
    struct map thread_numbers; /* from 1 */
    uint64_t now;

    struct spool held;
    size_t released;
    ARRAY(struct held_batch) due;
    uint64_t rows_judged;
    uint64_t rows_released;
    ARRAY(uint64_t) rejected; /* a bit for each row, from `first_word` on */
    uint64_t first_word;
};

static void reject(struct span_filter *filter, uint64_t row)
{
    if (row >= filter->rows_released)
        filter->rejected.items[row / WORD_BITS - filter->first_word] |= UINT64_C(1)
                                                                        << row % WORD_BITS;
}

static bool is_rejected(const struct span_filter *filter, uint64_t row)
{
    return filter->rejected.items[row / WORD_BITS - filter->first_word] >> row % WORD_BITS & 1;
}

static bool is_too_short(const struct span_filter *filter, uint64_t start, uint64_t end)
{
    return end - MIN(start, end) < filter->selection->least_duration;
}

/* When it is known whether a span that begins at `start` is long enough. */
static uint64_t time_of_verdict(const struct span_filter *filter, uint64_t start)
{
    return start + MIN(filter->selection->least_duration, ABSENT - start);
}

static bool lacks_label(const struct span_filter *filter, const tbt_batch *batch,
                        const struct sample *row)
{
    const struct selection *selection = filter->selection;
    return !row_labels_match(batch, row, selection->labels.items, selection->labels.count);
}

/* NULL when out of memory. */
static struct filtered_thread *find_thread(struct span_filter *filter, uint64_t thread)
{
    struct map_entry *number = map_entry(&filter->thread_numbers, thread, 0);
    if (!number || !ARRAY_EXTEND_TO(&filter->threads, filter->thread_numbers.entries.count))
        return NULL;
    number->value = number->value ? number->value : filter->threads.count;
    return &filter->threads.items[number->value - 1];
}

/* An end that a cut has supplied does not tell how long the span was, so that span stays. */
static void judge_end(struct span_filter *filter, struct filtered_thread *thread,
                      const tbt_batch *batch, const struct sample *end)
{
    if (!thread->begun.count) {
        if (filter->selection->least_duration || lacks_label(filter, batch, end))
            reject(filter, filter->rows_judged);
        return;
    }
    struct begun_span span = thread->begun.items[--thread->begun.count];
    bool is_short = !row_is_supplied_end(end) && is_too_short(filter, span.start, end->time);
    if (is_short || span.lacks_label) {
        reject(filter, span.row);
        reject(filter, filter->rows_judged);
    }
    for (size_t i = span.flows_before; is_short && i < thread->flows.count; i++)
        reject(filter, thread->flows.items[i]);
    thread->flows.count = span.flows_before;
}

static void forget_ended(struct filtered_thread *thread, uint64_t time)
{
    while (thread->whole.count && ARRAY_LAST(&thread->whole)->end <= time)
        thread->whole.count--;
    /* Where spans overlap, those that have ended can lie under one that has not. */
    if (thread->whole.count % SWEEP_EVERY)
        return;
    size_t kept = 0;
    ARRAY_EACH(span, &thread->whole) {
        if (span->end > time)
            thread->whole.items[kept++] = *span;
    }
    thread->whole.count = kept;
}

static bool ends_in_next_span(const tbt_batch *batch, const struct sample *flow)
{
    struct trace_source source = trace_source_of(batch, flow);
    return source.phase == 'f' && !words_contain(source.members, "\"bp\":\"e\"");
}

/* Without its span, a flow's arrow would move to another. False when out of memory, as the next
 * are. */
static bool judge_flow(struct span_filter *filter, struct filtered_thread *thread,
                       const tbt_batch *batch, const struct sample *flow)
{
    forget_ended(thread, flow->time);
    const struct whole_span *whole = thread->whole.count ? ARRAY_LAST(&thread->whole) : NULL;
    const struct begun_span *begun = thread->begun.count ? ARRAY_LAST(&thread->begun) : NULL;
    if (whole && begun && whole->start < begun->start)
        whole = NULL;
    bool is_at_start = whole ? whole->start == flow->time : begun && begun->start == flow->time;
    if (!is_at_start && ends_in_next_span(batch, flow))
        return ARRAY_PUSH(&thread->pending, filter->rows_judged);
    if (whole ? whole->is_rejected : begun && begun->lacks_label)
        reject(filter, filter->rows_judged);
    return whole || !begun || !is_too_short(filter, begun->start, flow->time) ||
           ARRAY_PUSH(&thread->flows, filter->rows_judged);
}

static bool judge_begin(struct span_filter *filter, struct filtered_thread *thread,
                        const tbt_batch *batch, const struct sample *begin)
{
    struct begun_span span = {filter->rows_judged, row_uncut(batch, begin).first,
                              thread->flows.count, lacks_label(filter, batch, begin)};
    bool has_room = ARRAY_PUSH(&thread->begun, span);
    if (span.lacks_label)
        reject(filter, span.row);
    ARRAY_EACH(flow, &thread->pending) {
        if (span.lacks_label)
            reject(filter, *flow);
        has_room &= ARRAY_PUSH(&thread->flows, *flow);
        ARRAY_EACH(held, &filter->due) {
            if (held->end > *flow)
                held->time = MAX(held->time, time_of_verdict(filter, begin->time));
        }
    }
    thread->pending.count = 0;
    return has_room;
}

static bool judge_whole(struct span_filter *filter, struct filtered_thread *thread,
                        const tbt_batch *batch, const struct sample *row)
{
    struct time_range uncut = row_uncut(batch, row);
    struct whole_span span = {row->time, MAX(row_end(row), row->time + 1),
                              is_too_short(filter, uncut.first, uncut.last) ||
                                  lacks_label(filter, batch, row)};
    if (span.is_rejected) {
        reject(filter, filter->rows_judged);
        ARRAY_EACH(flow, &thread->pending)
            reject(filter, *flow);
    }
    thread->pending.count = 0;
    forget_ended(thread, row->time);
    return ARRAY_PUSH(&thread->whole, span);
}

static bool judge_row(struct span_filter *filter, const tbt_batch *batch, const struct sample *row)
{
    if (row->time == ABSENT || (!shape_is_on_thread(row->shape) && !shape_is_flow(row->shape)))
        return true;
    struct filtered_thread *thread = find_thread(filter, row_thread(batch, row));
    if (!thread)
        return false;
    if (shape_is_flow(row->shape))
        return judge_flow(filter, thread, batch, row);
    if (row->shape == SHAPE_BEGIN)
        return judge_begin(filter, thread, batch, row);
    if (row->shape == SHAPE_SPAN)
        return judge_whole(filter, thread, batch, row);
    judge_end(filter, thread, batch, row);
    return true;
}

static tbt_status admit_next(struct span_filter *filter)
{
    tbt_batch *batch;
    TRY(tbt_reader_next(filter->base.source, &batch));
    if (!batch)
        return TBT_OK;
    uint64_t last_word = (filter->rows_judged + batch->samples.count) / WORD_BITS;
    batch->failed |= !ARRAY_EXTEND_TO(&filter->rejected, last_word + 1 - filter->first_word);
    bool has_begin = false;
    for (size_t i = 0; i < batch->samples.count && !batch->failed; i++, filter->rows_judged++) {
        const struct sample *row = &batch->samples.items[i];
        batch->failed |= !judge_row(filter, batch, row);
        filter->now = row->time == ABSENT ? filter->now : row->time;
        has_begin |= row->shape == SHAPE_BEGIN || shape_is_flow(row->shape);
    }
    struct held_batch held = {has_begin ? time_of_verdict(filter, filter->now) : 0,
                              filter->rows_judged};
    batch->failed |= !ARRAY_PUSH(&filter->due, held);
    return spool_put(&filter->held, batch);
}

static bool oldest_is_settled(const struct span_filter *filter)
{
    if (!filter->due.count || filter->due.items[0].time > filter->now)
        return false;
    ARRAY_EACH(thread, &filter->threads) {
        if (thread->pending.count && thread->pending.items[0] < filter->due.items[0].end)
            return false;
    }
    return true;
}

static tbt_status filter_next(tbt_reader *reader, tbt_batch **batch)
{
    struct span_filter *filter = (struct span_filter *)reader;
    while (!reader->source->ended && !oldest_is_settled(filter))
        TRY(admit_next(filter));
    if (!filter->due.count)
        return TBT_OK;
    ARRAY_REMOVE(&filter->due, 0, 1);
    TRY(spool_take(&filter->held, filter->released, batch));
    filter->released = filter->held.held ? filter->released + 1 : 0;
    ARRAY_EACH(row, &(*batch)->samples)
        row->count = is_rejected(filter, filter->rows_released++) ? 0 : row->count;
    size_t spent = (size_t)(filter->rows_released / WORD_BITS - filter->first_word);
    ARRAY_REMOVE(&filter->rejected, 0, spent);
    filter->first_word += spent;
    return TBT_OK;
}

static void filter_release(tbt_reader *reader)
{
    struct span_filter *filter = (struct span_filter *)reader;
    ARRAY_EACH(thread, &filter->threads) {
        ARRAY_RELEASE(&thread->begun);
        ARRAY_RELEASE(&thread->whole);
        ARRAY_RELEASE(&thread->flows);
        ARRAY_RELEASE(&thread->pending);
    }
    ARRAY_RELEASE(&filter->threads);
    map_release(&filter->thread_numbers);
    spool_release(&filter->held);
    ARRAY_RELEASE(&filter->due);
    ARRAY_RELEASE(&filter->rejected);
}

tbt_status stage_filter_spans(tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct span_filter), .next = filter_next, .release = filter_release};
    tbt_session *session = (*reader)->session;
    struct span_filter *filter = stage_new(reader, &ops, 0);
    if (!filter)
        return session_out_of_memory(session);
    filter->selection = &session->settings.selection;
    spool_init(&filter->held, session, HOLDING_BUDGET);
    return TBT_OK;
}
