/* tbt_top: where the samples fell. Which event has the most is known only at the end, so all are
 * counted. */
#include "libtrace/jobs/prepare.h"
#include "libtrace/model/timeline.h"
#include "libtrace/reports/calls.h"
#include "libtrace/reports/run_rows.h"
#include "libtrace/reports/slices.h"
#include "libtrace/stages/bind/bind.h"
#include "libtrace/stages/lines/lines.h"

/* All the events of one name. */
struct top_event {
    uint32_t name; /* string */
    uint32_t unit; /* string */
    struct notation notation;
    uint64_t led; /* samples that it triggered, rather than was read along with */
    uint64_t samples;
    uint64_t weight;
    uint64_t last_batch; /* in which it occurred */
    bool is_of_timeline;
};

struct top {
    struct catalog *catalog;
    tbt_grouping grouping;
    bool by_total;
    size_t limit;
    struct calls calls; /* if it has a function */
    struct run_rows runs;
    struct aggregator stacks;
    ARRAY(struct top_event) sums;
    struct map sum_numbers;   /* by name, from 1 */
    ARRAY(uint32_t) of_event; /* indexes of sums */
    struct call_site task;    /* the last that was counted */
    struct row *task_row;
    uint64_t batches;
    bool has_timeline; /* whose tids may be unique only within a process */
    bool failed;
};

/* A reader may learn an event's name late, so this is asked anew whenever a run is announced. */
static bool index_events(struct top *top)
{
    if (!ARRAY_EXTEND_TO(&top->of_event, top->catalog->events.count))
        return false;
    for (uint32_t id = 1; id < top->catalog->events.count; id++) {
        const struct event *event = catalog_event(top->catalog, id);
        struct map_entry *entry = map_entry(&top->sum_numbers, event->name, 0);
        if (!entry)
            return false;
        if (!entry->value) {
            if (!ARRAY_PUSH(&top->sums,
                            (struct top_event){.name = event->name, .unit = event->unit}))
                return false;
            entry->value = top->sums.count;
        }
        bool is_of_timeline = event->flags & EVENT_TIMELINE;
        top->has_timeline |= is_of_timeline;
        top->sums.items[entry->value - 1].is_of_timeline = is_of_timeline;
        top->of_event.items[id] = (uint32_t)entry->value - 1;
        top->sums.items[entry->value - 1].notation = event_notation(event);
    }
    return true;
}

static bool changes_events(const struct top *top, const tbt_batch *batch)
{
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_RUN)
            return true;
    }
    return top->of_event.count < top->catalog->events.count;
}

static struct top_event *sum_of(const struct top *top, uint32_t event)
{
    return &top->sums.items[top->of_event.items[event]];
}

static void count_task(struct top *top, const struct sample *sample, uint32_t event,
                       uint64_t weight)
{
    struct call_site key =
        grouping_task_site(top->grouping, top->catalog, sample, top->has_timeline);
    key.event = event;
    /* Samples come in stretches of one task. */
    if (!top->task_row || memcmp(&key, &top->task, sizeof key) != 0) {
        top->task = key;
        top->task_row = aggregator_row(&top->stacks, &key);
    }
    struct row *row = top->task_row;
    if (!row) {
        top->failed = true;
        return;
    }
    row->samples += sample->count;
    row->self += weight;
    row->total += weight;
    row->detail = sample->pid;
    grouping_name_task(top->grouping, sample, row);
}

static inline void count_sample(struct top *top, struct top_event *sum, const struct sample *sample,
                                uint32_t event, uint64_t weight)
{
    sum->samples += sample->count;
    sum->weight += weight;
    if (grouping_is_of_frames(top->grouping))
        aggregator_weigh(&top->stacks, sample, weight);
    else if (grouping_is_of_runs(top->grouping))
        top->failed |= !run_rows_add(&top->runs, event, sample->count, weight);
    else
        count_task(top, sample, sum->name, weight);
}

static bool count_event(struct top *top, const tbt_batch *batch, struct top_event *sum)
{
    if (grouping_is_of_frames(top->grouping) && !aggregator_start_batch(&top->stacks, batch))
        return false;
    ARRAY_EACH(sample, &batch->samples) {
        if (sum_of(top, sample->event) == sum) {
            sum->led += sample->count;
            count_sample(top, sum, sample, sample->event, sample->weight);
        }
        for (uint32_t i = 0; i < sample->counters.length; i++) {
            const struct counter *counter = &batch->counters.items[sample->counters.offset + i];
            if (counter->weight && sum_of(top, counter->event) == sum)
                count_sample(top, sum, sample, counter->event, counter->weight);
        }
    }
    return !top->failed &&
           (!grouping_is_of_frames(top->grouping) || aggregator_fold(&top->stacks, sum->name)) &&
           (!top->calls.function || calls_add(&top->calls, &top->stacks, sum->name));
}

/* Counts the whole batch for an event, when it first occurs there. */
static inline bool meet_event(struct top *top, const tbt_batch *batch, uint32_t event)
{
    struct top_event *sum = sum_of(top, event);
    if (sum->last_batch == top->batches)
        return true;
    sum->last_batch = top->batches;
    return count_event(top, batch, sum);
}

static tbt_status count_slice(void *context, tbt_batch *batch)
{
    struct top *top = context;
    top->batches++;
    uint32_t met = UINT32_MAX;
    ARRAY_EACH(sample, &batch->samples) {
        if (sample->event == met && !sample->counters.length)
            continue;
        met = sample->event;
        bool counted = meet_event(top, batch, sample->event);
        for (uint32_t i = 0; i < sample->counters.length && counted; i++)
            counted =
                meet_event(top, batch, batch->counters.items[sample->counters.offset + i].event);
        if (!counted)
            return session_out_of_memory(batch->session);
    }
    return TBT_OK;
}

static tbt_status count_batch(void *context, tbt_batch *batch)
{
    struct top *top = context;
    if (changes_events(top, batch) && !index_events(top))
        return session_out_of_memory(batch->session);
    return slices_by_event(batch, count_slice, top);
}

static bool is_selected(const tbt_session *session, const struct top_event *sum)
{
    ARRAY_EACH(name, &session->settings.selection.events) {
        if (*name == sum->name)
            return true;
    }
    return false;
}

static bool has_spans(const struct top *top, const struct top_event *sum)
{
    return sum->samples && strcmp(catalog_text(top->catalog, sum->name), SPAN_EVENT) == 0;
}

static const struct top_event *choose_event(const struct top *top, const tbt_session *session)
{
    const struct top_event *best = NULL;
    ARRAY_EACH(sum, &top->sums) {
        /* A trace's kinds of row, such as "metadata", are not events that could have samples. */
        if (sum->is_of_timeline && !sum->samples && !is_selected(session, sum))
            continue;
        int order = best ? COMPARE(is_selected(session, sum), is_selected(session, best)) : 1;
        order = order ? order : COMPARE(has_spans(top, sum), has_spans(top, best));
        order = order ? order : COMPARE(sum->led, best->led);
        if ((order ? order : COMPARE(sum->samples, best->samples)) > 0)
            best = sum;
    }
    return best;
}

static void report_sum(const struct catalog *catalog, const struct top_event *sum,
                       const char *name_key, tbt_report *report)
{
    report_text(report, name_key, catalog_text(catalog, sum->name));
    report_integer(report, "samples", sum->samples);
    weight_report(report, "weight", sum->notation, sum->weight);
    if (sum->notation.decimals)
        report_integer(report, "decimals", sum->notation.decimals);
    report_text(report, "unit", catalog_text(catalog, sum->unit));
}

static bool has_lines(const struct top *top)
{
    ARRAY_EACH(site, &top->stacks.sites.of) {
        if (site->task)
            return true;
    }
    return false;
}

/* So it is in V8's profiles, whose samples name only a function. */
static bool has_only_first_lines(const struct catalog *catalog)
{
    ARRAY_EACH(symbol, &catalog->symbols) {
        if (symbol->line &&
            (symbol->line != symbol->start_line || symbol->flags & SYMBOL_FROM_DWARF))
            return false;
    }
    return true;
}

static tbt_status report_top(struct top *top, const tbt_reader *reader, tbt_report *report)
{
    static const struct top_event none;
    const struct top_event *shown = choose_event(top, reader->session);
    shown = shown ? shown : &none;
    report_sum(top->catalog, shown, "event", report);
    struct row_choice choice = {top->grouping, shown->name,   shown->notation,
                                top->limit,    top->by_total, top->calls.rows.items};
    if (top->calls.function)
        TRY(calls_report_function(&top->calls, &top->stacks, choice, reader, report));
    if (top->grouping == TBT_BY_LINE && shown->samples && !has_lines(top))
        session_warn(reader->session,
                     "%s: no source line is known, so the rows are functions; "
                     "lines need a binary with debug information",
                     reader->name);
    else if (top->grouping == TBT_BY_LINE && shown->samples && has_only_first_lines(top->catalog))
        session_warn(reader->session,
                     "%s: its samples have no lines of their own, so each row is the line where a "
                     "function starts",
                     reader->name);
    rows_report(&top->stacks, choice, report);

    tbt_report *others = report_list(report, "other_events");
    ARRAY_EACH(sum, &top->sums) {
        if (sum != shown && sum->samples)
            report_sum(top->catalog, sum, "name", report_object(others, NULL));
    }
    return TBT_OK;
}

static tbt_status fill_report(struct top *top, tbt_reader *reader, tbt_report *report)
{
    tbt_session *session = reader->session;
    if (!aggregator_init(&top->stacks, top->catalog, grouping_detail(top->grouping)))
        return session_out_of_memory(session);
    TRY(reader_drain(reader, count_batch, top));
    if (!run_rows_finish(&top->runs, top->grouping, &top->stacks))
        return session_out_of_memory(session);
    TRY(report_top(top, reader, report));
    return report_failed(report) ? session_out_of_memory(session) : session_check(session);
}

static tbt_status run_top(tbt_reader **reader, tbt_grouping grouping, tbt_sort sort,
                          struct calls calls, size_t rows, tbt_report **report)
{
    tbt_session *session = (*reader)->session;
    *report = NULL;
    if (grouping == TBT_BY_NOTHING)
        grouping = TBT_BY_FUNCTION;
    if (!grouping_makes_rows(grouping))
        return session_fail(session, TBT_BAD_REQUEST,
                            "top goes by function, module, process, thread, cpu, address, line, "
                            "host or run; "
                            "'tbtool info' lists the events");
    if (sort > TBT_SORT_TOTAL)
        return session_fail(session, TBT_BAD_REQUEST, "rows are sorted by self or total");
    TRY(grouping_is_of_frames(grouping) ? tbt_reader_resolve(reader) : stage_bind(reader));
    if (grouping == TBT_BY_FUNCTION)
        TRY(stage_lines_hint(reader));
    TRY(prepare_for_counting(reader));

    struct top top = {
        .catalog = session->catalog, .grouping = grouping, .limit = rows, .calls = calls};
    top.by_total = sort == TBT_SORT_USUAL ? calls.function != NULL : sort == TBT_SORT_TOTAL;
    *report = report_new();
    tbt_status status = fill_report(&top, *reader, *report);
    calls_release(&top.calls);
    ARRAY_RELEASE(&top.runs.of_event);
    aggregator_release(&top.stacks);
    ARRAY_RELEASE(&top.sums);
    ARRAY_RELEASE(&top.of_event);
    map_release(&top.sum_numbers);
    if (status != TBT_OK) {
        tbt_report_free(*report);
        *report = NULL;
    }
    return status;
}

tbt_status tbt_top(tbt_reader **reader, tbt_grouping grouping, size_t rows, tbt_report **report)
{
    return tbt_top_sorted(reader, grouping, TBT_SORT_USUAL, rows, report);
}

tbt_status tbt_top_sorted(tbt_reader **reader, tbt_grouping grouping, tbt_sort sort, size_t rows,
                          tbt_report **report)
{
    return run_top(reader, grouping, sort, (struct calls){0}, rows, report);
}

tbt_status tbt_callers(tbt_reader **reader, const char *function, tbt_sort sort, size_t rows,
                       tbt_report **report)
{
    struct calls calls = {.function = function ? function : "", .of_callers = true};
    return run_top(reader, TBT_BY_FUNCTION, sort, calls, rows, report);
}

tbt_status tbt_callees(tbt_reader **reader, const char *function, tbt_sort sort, size_t rows,
                       tbt_report **report)
{
    struct calls calls = {.function = function ? function : ""};
    return run_top(reader, TBT_BY_FUNCTION, sort, calls, rows, report);
}
