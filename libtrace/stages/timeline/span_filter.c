/* A begin cannot be judged until its end has come or the least duration has passed, so batches wait
 * in the spool for that long, and the verdicts on their rows wait in a set of bits. */
#include "libtrace/stages/timeline/span_filter.h"

#include "libtrace/io/spool.h"
#include "libtrace/model/row_labels.h"
#include "libtrace/model/timeline.h"

enum {
    HOLDING_BUDGET = 16 * MIB,
    WORD_BITS = 64,
};

/* Rows are numbered from the start of the stream. */
struct begun_span {
    uint64_t row;
    uint64_t start;
    size_t flows_before; /* how many of the thread's flows came before it */
    bool lacks_label;
};

struct filtered_thread {
    ARRAY(struct begun_span) begun;
    ARRAY(uint64_t) flows;   /* rows in a span that has begun and may yet prove too short */
    uint64_t rejected_until; /* the end of the whole spans that were too short */
};

struct span_filter {
    tbt_reader base;
    const struct selection *selection;
    ARRAY(struct filtered_thread) threads;
    struct map thread_numbers; /* from 1 */
    uint64_t now;

    struct spool held;
    size_t released;
    ARRAY(uint64_t) due; /* for each batch that is held, the time that settles all its rows */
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

/* Without its span, a flow's arrow would move to another. False when out of memory. */
static bool judge_flow(struct span_filter *filter, struct filtered_thread *thread, uint64_t time)
{
    if (time < thread->rejected_until)
        reject(filter, filter->rows_judged);
    return !thread->begun.count || !is_too_short(filter, ARRAY_LAST(&thread->begun)->start, time) ||
           ARRAY_PUSH(&thread->flows, filter->rows_judged);
}

/* False when out of memory. */
static bool judge_row(struct span_filter *filter, const tbt_batch *batch, const struct sample *row)
{
    if (!shape_is_on_thread(row->shape) && !shape_is_flow(row->shape))
        return true;
    struct filtered_thread *thread = find_thread(filter, row_thread(batch, row));
    if (!thread)
        return false;
    if (shape_is_flow(row->shape))
        return judge_flow(filter, thread, row->time);
    struct time_range whole = row_uncut(batch, row);
    if (row->shape == SHAPE_END) {
        judge_end(filter, thread, batch, row);
    } else if (row->shape == SHAPE_BEGIN) {
        struct begun_span span = {filter->rows_judged, whole.first, thread->flows.count,
                                  lacks_label(filter, batch, row)};
        if (span.lacks_label)
            reject(filter, span.row);
        return ARRAY_PUSH(&thread->begun, span);
    } else if (row->time != ABSENT && is_too_short(filter, whole.first, whole.last)) {
        reject(filter, filter->rows_judged);
        thread->rejected_until = MAX(thread->rejected_until, MAX(row_end(row), row->time + 1));
    }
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
    uint64_t wait = has_begin ? MIN(filter->selection->least_duration, ABSENT - filter->now) : 0;
    batch->failed |= !ARRAY_PUSH(&filter->due, filter->now + wait);
    return spool_put(&filter->held, batch);
}

static tbt_status filter_next(tbt_reader *reader, tbt_batch **batch)
{
    struct span_filter *filter = (struct span_filter *)reader;
    while (!reader->source->ended && (!filter->due.count || filter->due.items[0] > filter->now))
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
        ARRAY_RELEASE(&thread->flows);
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
