/* tbt_info: what a run holds, from the input's index where it has one. */
#include "libtrace/model/run_time.h"
#include "libtrace/model/tally.h"
#include "libtrace/model/weight.h"
#include "libtrace/pipeline/format.h"
#include "libtrace/reports/period_advice.h"
#include "libtrace/reports/span_totals.h"
#include "libtrace/stages/bind/bind.h"

enum {
    MOST_LISTED_PROCESSES = 10,
    TIMELINE_COLUMNS = 64,
    SAMPLE_FIELD_BYTES = 40, /* a header, address, ids, time and weight */
};

#define NANOSECONDS 1e9
#define SECONDS_AN_HOUR 3600.0

/* All the events of one name. */
struct info_event {
    const struct event *first;
    uint64_t samples;
    uint64_t weight;
    bool periods_differ;
};

struct info {
    const struct catalog *catalog;
    struct tally tally;
    struct span_totals spans;
    ARRAY(struct info_event) events;
    struct map event_numbers; /* by name, from 1 */
    uint64_t size;            /* of the input; 0 if unknown */
    uint64_t duration;        /* nanoseconds; 0 if unknown */
};

static uint64_t round_amount(double value)
{
    return value < (double)INT64_MAX ? (uint64_t)(value + 0.5) : (uint64_t)INT64_MAX;
}

static bool sum_event(struct info *info, uint32_t id)
{
    const struct event *event = catalog_event(info->catalog, id);
    struct map_entry *entry = map_entry(&info->event_numbers, event->name, 0);
    if (!entry ||
        (!entry->value && !ARRAY_PUSH(&info->events, (struct info_event){.first = event})))
        return false;
    if (!entry->value)
        entry->value = info->events.count;
    struct info_event *sum = &info->events.items[entry->value - 1];
    sum->periods_differ |= event_period(event) != event_period(sum->first);
    if (id < info->tally.events.count) {
        sum->samples += info->tally.events.items[id].samples + info->tally.events.items[id].shared;
        sum->weight += info->tally.events.items[id].weight;
    }
    return true;
}

static bool sum_events(struct info *info)
{
    ARRAY_EACH(run, &info->tally.runs) {
        ARRAY_EACH(event, &catalog_run(info->catalog, *run)->events) {
            if (!sum_event(info, *event))
                return false;
        }
    }
    return true;
}

/* The first run that has the property; 0 if none has. */
static uint32_t run_with(const struct info *info, const char *key)
{
    ARRAY_EACH(run, &info->tally.runs) {
        if (run_bytes(info->catalog, *run, key).length)
            return *run;
    }
    return 0;
}

static uint64_t property_number(const struct info *info, const char *key)
{
    return run_number(info->catalog, run_with(info, key), key);
}

static void report_unless_zero(tbt_report *report, const char *key, uint64_t value)
{
    report_if_known(report, key, value ? value : ABSENT);
}

static uint64_t find_duration(const struct info *info)
{
    uint32_t run = run_with(info, PROPERTY_WALL_START);
    return run_duration(info->catalog, run ? run : run_with(info, PROPERTY_DURATION),
                        info->tally.time);
}

/* The samples of runs from different boots have no clock in common until they are merged. */
static struct time_range find_wall_range(const struct info *info)
{
    uint32_t first = run_with(info, PROPERTY_WALL_OFFSET);
    bool shares_clock = first != 0;
    uint64_t offset;
    ARRAY_EACH(run, &info->tally.runs)
        shares_clock &=
            catalog_run(info->catalog, *run)->id == catalog_run(info->catalog, first)->id ||
            (run_wall_offset(info->catalog, *run, &offset) &&
             offsets_agree(offset, run_number(info->catalog, first, PROPERTY_WALL_OFFSET)));
    return shares_clock ? run_wall_range(info->catalog, first, info->tally.time)
                        : (struct time_range){property_number(info, PROPERTY_WALL_START),
                                              property_number(info, PROPERTY_WALL_END)};
}

static void report_properties(const struct info *info, tbt_report *report)
{
    static const char *const texts[] = {
        PROPERTY_HOST, PROPERTY_COMMAND,  PROPERTY_OS_RELEASE, PROPERTY_ARCHITECTURE,
        PROPERTY_CPU,  PROPERTY_RECORDER, PROPERTY_CLOCK};
    static const char *const numbers[] = {PROPERTY_CPU_COUNT, PROPERTY_CPU_HZ};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        report_text(report, texts[i], run_text(info->catalog, run_with(info, texts[i]), texts[i]));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        report_unless_zero(report, numbers[i], property_number(info, numbers[i]));
    struct time_range wall = find_wall_range(info);
    report_unless_zero(report, PROPERTY_WALL_START, wall.first);
    report_unless_zero(report, PROPERTY_WALL_END, wall.last);
}

/* Parts of one recording are listed once. */
static bool report_runs(const struct info *info, tbt_report *list)
{
    struct map seen = {0};
    bool has_memory = true;
    ARRAY_EACH(id, &info->tally.runs) {
        const struct run *run = catalog_run(info->catalog, *id);
        struct map_entry *parts = map_entry(&seen, run->id, 0);
        has_memory &= parts != NULL;
        if (!parts || parts->value++)
            continue;
        tbt_report *entry = report_object(list, NULL);
        report_text(entry, "format", catalog_text(info->catalog, run->format));
        report_text(entry, "host", run_text(info->catalog, *id, PROPERTY_HOST));
        report_text(entry, "command", run_text(info->catalog, *id, PROPERTY_COMMAND));
    }
    map_release(&seen);
    return has_memory;
}

static void report_losses(const struct tally *tally, tbt_report *report)
{
    report_if_known(report, "lost_samples",
                    tally->unknown_losses ? ABSENT : tally->recorder_lost + tally->damage_lost);
    report_integer(report, "recorder_lost_samples", tally->recorder_lost);
    report_integer(report, "damage_lost_samples", tally->damage_lost);
    report_integer(report, "uncounted_places", tally->unknown_losses);
}

/* 0 where there is no advice. */
static uint64_t advise_period(const struct info *info, const struct info_event *sum)
{
    struct advised_run run = {info->catalog, &info->tally, info->duration,
                              property_number(info, PROPERTY_CPU_HZ)};
    return round_amount(period_advice(&run, sum->first, sum->samples, sum->weight));
}

static void report_event(const struct info *info, const struct info_event *sum, tbt_report *entry)
{
    const struct event *event = sum->first;
    bool is_plain =
        !(event->flags & EVENT_SIGNED) && !event->decimals && !(event->flags & EVENT_TIMELINE);
    report_text(entry, "name", catalog_text(info->catalog, event->name));
    report_integer(entry, "samples", sum->samples);
    weight_report(entry, "weight", event_notation(event), sum->weight);
    if (event->decimals)
        report_integer(entry, "decimals", event->decimals);
    report_unless_zero(entry, "period", sum->periods_differ ? 0 : event_period(event));
    report_unless_zero(
        entry, "mean_period",
        sum->samples && is_plain ? round_amount((double)sum->weight / (double)sum->samples) : 0);
    report_unless_zero(entry, "frequency", event->frequency);
    report_text(entry, "unit", catalog_text(info->catalog, event->unit));
    if (info->duration)
        report_real(entry, "rate", (double)sum->samples * NANOSECONDS / (double)info->duration);
    else
        report_null(entry, "rate");
    report_real(entry, "factor", event_factor(event));
    report_boolean(entry, "name_guessed", event->flags & EVENT_NAME_GUESSED);
    report_unless_zero(entry, "advised_period", advise_period(info, sum));
}

static void report_processes(struct info *info, tbt_report *report)
{
    tally_rank_processes(&info->tally);
    report_integer(report, "process_count", info->tally.process_count);
    tbt_report *list = report_list(report, "processes");
    for (size_t i = 0; i < info->tally.processes.count && i < MOST_LISTED_PROCESSES; i++) {
        const struct process_tally *process = &info->tally.processes.items[i];
        tbt_report *entry = report_object(list, NULL);
        report_integer(entry, "pid", process->pid);
        report_text(entry, "name", catalog_text(info->catalog, process->name));
        report_integer(entry, "samples", process->samples);
    }
}

/* How many samples the buckets up to `place` hold, taking each as evenly filled. The first and
 * last bucket reach only as far as the samples do. */
static double samples_before(const struct tally *tally, double place)
{
    const struct timeline *timeline = &tally->timeline;
    uint64_t last_bucket = tally->time.last >> timeline->shift;
    uint64_t tail = ((uint64_t)1 << timeline->shift) - 1;
    double samples = 0;
    for (size_t i = 0; i < TIMELINE_BUCKETS && i <= last_bucket - timeline->first; i++) {
        uint64_t start = (timeline->first + i) << timeline->shift;
        double from = (double)(MAX(start, tally->time.first) - tally->time.first);
        double to = (double)(MIN(start + tail, tally->time.last) - tally->time.first) + 1;
        if (place > from)
            samples +=
                (double)timeline->samples[i] * (place < to ? (place - from) / (to - from) : 1);
    }
    return samples;
}

static void report_timeline(const struct tally *tally, tbt_report *list)
{
    if (tally->time.first == tally->time.last)
        return;
    double step = ((double)(tally->time.last - tally->time.first) + 1) / TIMELINE_COLUMNS;
    uint64_t before = 0;
    for (unsigned column = 1; column <= TIMELINE_COLUMNS; column++) {
        uint64_t through = round_amount(samples_before(tally, step * column));
        report_integer(list, NULL, through - before);
        before = through;
    }
}

static uint64_t report_content(const struct tally *tally, tbt_report *report)
{
    const struct content_tally *content = &tally->content;
    const struct {
        const char *key;
        uint64_t bytes;
    } parts[] = {
        {"sample_fields", tally->samples * SAMPLE_FIELD_BYTES + content->source_bytes},
        {"call_chains", content->frames * sizeof(uint64_t)},
        {"stack_memory", content->snapshot_bytes},
        {"other_records", content->record_bytes},
    };
    uint64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        report_integer(report, parts[i].key, parts[i].bytes);
        total += parts[i].bytes;
    }
    return total;
}

static void report_growth(const struct info *info, uint64_t content_size, tbt_report *report)
{
    /* An event without advice goes on as it did. */
    double seconds = (double)info->duration / NANOSECONDS;
    double advised_samples = 0;
    ARRAY_EACH(sum, &info->events) {
        advised_samples += advise_period(info, sum)
                               ? MIN(ADVISED_RATE * seconds, (double)sum->weight)
                               : (double)sum->samples;
    }
    /* A histogram does not grow with time. */
    bool grows = info->duration && info->tally.time.first != ABSENT;
    double hours = grows ? SECONDS_AN_HOUR / seconds : 0;
    double advised = grows ? hours * advised_samples / (double)info->tally.samples : 0;
    report_unless_zero(report, "bytes_per_hour", round_amount((double)info->size * hours));
    report_unless_zero(report, "advised_bytes_per_hour",
                       round_amount((double)info->size * advised));
    report_unless_zero(report, "advised_content_per_hour",
                       round_amount((double)content_size * advised));
}

static bool has_timeline(const struct info *info)
{
    ARRAY_EACH(run, &info->tally.runs) {
        ARRAY_EACH(event, &catalog_run(info->catalog, *run)->events) {
            if (catalog_event(info->catalog, *event)->flags & EVENT_TIMELINE)
                return true;
        }
    }
    return false;
}

static void report_spans(const struct span_totals *spans, tbt_report *report)
{
    report_integer(report, "finished", spans->finished);
    report_integer(report, "unfinished", spans->unfinished);
    report_integer(report, "threads", spans->busy_threads.entries.count);
}

static bool report_info(struct info *info, const tbt_reader *reader, tbt_report *report)
{
    const struct tally *tally = &info->tally;
    bool is_selective = reader->session->settings.selection.events.count > 0;
    report_text(report, "file", reader->name);
    report_text(report, "format", reader->format->name);
    report_unless_zero(report, "size", info->size);
    report_integer(report, "samples", tally->samples);
    report_if_known(report, "start_ns", tally->time.first);
    report_if_known(report, "end_ns", tally->time.last);
    report_unless_zero(report, "duration_ns", info->duration);
    report_properties(info, report);
    report_losses(tally, report);
    tbt_report *events = report_list(report, "events");
    ARRAY_EACH(sum, &info->events) {
        if (sum->samples || sum->weight || !is_selective)
            report_event(info, sum, report_object(events, NULL));
    }
    if (has_timeline(info))
        report_spans(&info->spans, report_object(report, "spans"));
    report_processes(info, report);
    report_timeline(tally, report_list(report, "timeline"));
    uint64_t content_size = report_content(tally, report_object(report, "content"));
    /* The file's size says nothing about a part of its samples. */
    if (reader->session->totals.samples > tally->samples || is_selective)
        info->size = 0;
    report_growth(info, content_size, report);
    return report_runs(info, report_list(report, "runs")) && !report_failed(report);
}

static tbt_status tally_batch(void *context, tbt_batch *batch)
{
    struct info *info = context;
    return tally_add(&info->tally, batch) ? span_totals_add(&info->spans, batch)
                                          : session_out_of_memory(batch->session);
}

/* An index does not say in how many samples of a profile each further value occurs. */
static bool lacks_shared_counts(const struct tally *tally)
{
    ARRAY_EACH(event, &tally->events) {
        if (event->weight && !event->samples && tally->time.first == ABSENT)
            return true;
    }
    return false;
}

static tbt_status describe(struct info *info, tbt_reader **reader, tbt_report *report)
{
    tbt_session *session = (*reader)->session;
    bool recalled;
    TRY(reader_recall_tally(*reader, &info->tally, &recalled));
    /* An index does not say which begins and ends of a timeline belong together. */
    if (!recalled || lacks_shared_counts(&info->tally) || has_timeline(info)) {
        tally_release(&info->tally);
        tally_init(&info->tally);
        TRY(stage_bind(reader));
        TRY(reader_drain(*reader, tally_batch, info));
        TRY(span_totals_finish(&info->spans, &info->tally));
    }
    const struct input_facts *inputs = &session->inputs;
    info->size = inputs->has_pipe ? inputs->done : inputs->total;
    info->duration = find_duration(info);
    if (!sum_events(info) || !report_info(info, *reader, report))
        return session_out_of_memory(session);
    return session_check(session);
}

tbt_status tbt_info(tbt_reader **reader, tbt_report **report)
{
    struct info info = {.catalog = (*reader)->session->catalog};
    tally_init(&info.tally);
    span_totals_init(&info.spans, (*reader)->session);
    *report = report_new();
    tbt_status status = describe(&info, reader, *report);
    tally_release(&info.tally);
    span_totals_release(&info.spans);
    ARRAY_RELEASE(&info.events);
    map_release(&info.event_numbers);
    if (status != TBT_OK) {
        tbt_report_free(*report);
        *report = NULL;
    }
    return status;
}
