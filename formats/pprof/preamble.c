/* Writes what describes a profile as a whole: its sample types, period, times and comments. Several
 * runs combine as they do when pprof merges profiles. */
#include "formats/pprof/writer.h"
#include "libtrace/model/run_time.h"

/* 1 + the place in the event sums; 0 if no row has a value for the event. */
static uint32_t find_event(const struct pprof_writer *pprof, uint32_t name)
{
    for (uint32_t place = 0; place < pprof->events.of.count; place++) {
        if (pprof->events.of.items[place].name == name)
            return place + 1;
    }
    return 0;
}

/* Interns the text that has been put into `part`, and empties that. */
static uint32_t take_part(struct pprof_writer *pprof)
{
    uint32_t string = catalog_intern(pprof->catalog, buffer_bytes(&pprof->part));
    pprof->failed |= pprof->part.failed;
    pprof->part.length = 0;
    return string;
}

static void add_type(struct pprof_writer *pprof, uint32_t event_name, struct written_type type)
{
    if (!map_get(&pprof->listed_types, event_name, type.counts_samples))
        pprof->failed |= !map_set(&pprof->listed_types, event_name, type.counts_samples, 1) ||
                         !ARRAY_PUSH(&pprof->types, type);
}

/* A type without values stays, so that pprof can still merge the profile with its like. */
static void add_original_types(struct pprof_writer *pprof, uint32_t run)
{
    struct catalog *catalog = pprof->catalog;
    struct cursor list = cursor_over(run_bytes(catalog, run, PPROF_TYPES), ORDER_LITTLE);
    while (cursor_left(&list)) {
        struct written_type type = {.name = catalog_intern(catalog, cursor_blob(&list))};
        type.unit = catalog_intern(catalog, cursor_blob(&list));
        uint32_t event_name = catalog_intern(catalog, cursor_blob(&list));
        type.counts_samples = cursor_varint(&list) != 0;
        type.event = find_event(pprof, event_name);
        if (!type.name)
            type.name =
                type.counts_samples ? catalog_intern_text(catalog, PPROF_SAMPLES) : event_name;
        if (!list.failed)
            add_type(pprof, event_name, type);
    }
}

/* Of the events of one name, that with the most decides. */
static void find_decimals(struct pprof_writer *pprof)
{
    pprof->failed |= !ARRAY_EXTEND_TO(&pprof->decimals, pprof->events.of.count);
    for (uint32_t event = 0; event < pprof->events.places.count && !pprof->failed; event++) {
        uint32_t place = pprof->events.places.items[event];
        if (place)
            pprof->decimals.items[place - 1] = MAX(pprof->decimals.items[place - 1],
                                                   catalog_event(pprof->catalog, event)->decimals);
    }
}

static uint32_t unit_of(struct pprof_writer *pprof, uint32_t place)
{
    uint32_t unit = pprof->events.of.items[place].unit;
    uint32_t decimals = pprof->decimals.items[place];
    buffer_put_text(&pprof->part, unit ? catalog_text(pprof->catalog, unit) : "count");
    if (decimals)
        buffer_printf(&pprof->part, PPROF_SCALE "%u", (unsigned)decimals);
    return take_part(pprof);
}

static void add_event_types(struct pprof_writer *pprof, uint32_t place)
{
    const struct event_sum *event = &pprof->events.of.items[place];
    if (map_get(&pprof->listed_types, event->name, false))
        return;
    if (event->total.samples) {
        const char *name = catalog_text(pprof->catalog, event->name);
        if (pprof->events.of.count > 1 || strcmp(name, PPROF_SAMPLES) == 0)
            buffer_printf(&pprof->part, "%s_", name);
        buffer_put_text(&pprof->part, PPROF_SAMPLES);
        struct written_type count = {
            .name = take_part(pprof), .event = place + 1, .counts_samples = true};
        count.unit = catalog_intern_text(pprof->catalog, "count");
        add_type(pprof, event->name, count);
    }
    add_type(pprof, event->name,
             (struct written_type){event->name, unit_of(pprof, place), place + 1, false});
}

static void put_type(struct pprof_writer *pprof, unsigned field, uint32_t name, uint32_t unit)
{
    wire_put_number(&pprof->message, TYPE_NAME, pprof_number_string(pprof, name));
    wire_put_number(&pprof->message, TYPE_UNIT, pprof_number_string(pprof, unit));
    wire_put_message(&pprof->profile, field, &pprof->message);
}

static void put_types(struct pprof_writer *pprof)
{
    ARRAY_EACH(run, &pprof->runs)
        add_original_types(pprof, run->run);
    for (uint32_t place = 0; place < pprof->events.of.count; place++)
        add_event_types(pprof, place);
    ARRAY_EACH(type, &pprof->types)
        put_type(pprof, PROFILE_SAMPLE_TYPE, type->name, type->unit);
    if (pprof->types.count == 0) {
        uint32_t name = catalog_intern_text(pprof->catalog, PPROF_SAMPLES);
        put_type(pprof, PROFILE_SAMPLE_TYPE, name, catalog_intern_text(pprof->catalog, "count"));
    }
}

/* The string of the first run that has the property. */
static uint32_t first_stated(struct pprof_writer *pprof, const char *key)
{
    ARRAY_EACH(run, &pprof->runs) {
        struct bytes value = run_bytes(pprof->catalog, run->run, key);
        if (value.length)
            return catalog_intern(pprof->catalog, value);
    }
    return 0;
}

/* Thinning lengthens the period, where that is what a sample of an event stands for. */
static uint64_t original_period(const struct catalog *catalog, uint32_t run)
{
    ARRAY_EACH(event, &catalog_run(catalog, run)->events) {
        if (catalog_event(catalog, *event)->period)
            return event_period(catalog_event(catalog, *event));
    }
    return run_number(catalog, run, PPROF_PERIOD);
}

static void put_period(struct pprof_writer *pprof)
{
    uint32_t name = first_stated(pprof, PPROF_PERIOD_TYPE);
    uint32_t unit = first_stated(pprof, PPROF_PERIOD_UNIT);
    uint64_t period = 0;
    if (first_stated(pprof, PPROF_TYPES)) {
        ARRAY_EACH(run, &pprof->runs)
            period = MAX(period, run->is_original ? original_period(pprof->catalog, run->run) : 0);
    } else if (pprof->events.of.count) {
        uint32_t place = event_sums_busiest(&pprof->events);
        const struct event_sum *busiest = &pprof->events.of.items[place];
        name = busiest->name;
        unit = unit_of(pprof, place);
        period = busiest->period || busiest->is_uneven ? busiest->period : busiest->first_weight;
    }
    if (name || unit)
        put_type(pprof, PROFILE_PERIOD_TYPE, name, unit);
    wire_put_number(&pprof->profile, PROFILE_PERIOD, period);
}

/* An original's default stands, unless a selection of events has left it without values. */
static uint32_t default_type(struct pprof_writer *pprof)
{
    uint32_t stated = first_stated(pprof, PPROF_DEFAULT_TYPE);
    if (pprof->events.of.count == 0 || pprof->types.count == 0)
        return stated;
    const struct written_type *shown = ARRAY_LAST(&pprof->types);
    ARRAY_EACH(type, &pprof->types)
        shown = type->name == stated ? type : shown;
    if (shown->event && first_stated(pprof, PPROF_TYPES))
        return stated;
    return pprof->events.of.items[event_sums_busiest(&pprof->events)].name;
}

/* The earliest start, and the sum of the durations. The parts of a recording count as one. */
static void put_times(struct pprof_writer *pprof)
{
    struct map recordings = {0}; /* by the run's id: 1 + the place of its first part */
    for (size_t place = 0; place < pprof->runs.count; place++) {
        const struct written_run *run = &pprof->runs.items[place];
        uint64_t id = catalog_run(pprof->catalog, run->run)->id;
        if (!run->has_rows && !run->is_original)
            continue;
        struct map_entry *first = map_entry(&recordings, id, 0);
        if (!first) {
            pprof->failed = true;
            break;
        }
        first->value = first->value ? first->value : place + 1;
        time_range_include(&pprof->runs.items[first->value - 1].time, run->time.first);
        time_range_include(&pprof->runs.items[first->value - 1].time, run->time.last);
    }
    uint64_t start = 0;
    uint64_t duration = 0;
    ARRAY_EACH(entry, &recordings.entries) {
        const struct written_run *run = &pprof->runs.items[entry->value - 1];
        uint64_t own = run_wall_range(pprof->catalog, run->run, run->time).first;
        start = own && (!start || own < start) ? own : start;
        duration += run_duration(pprof->catalog, run->run, run->time);
    }
    map_release(&recordings);
    wire_put_number(&pprof->profile, PROFILE_TIME, start);
    wire_put_number(&pprof->profile, PROFILE_DURATION, duration);
}

/* A comment that an earlier run has made is not repeated. */
static void put_comments(struct pprof_writer *pprof)
{
    struct map authors = {0};
    ARRAY_EACH(run, &pprof->runs) {
        struct cursor list =
            cursor_over(run_bytes(pprof->catalog, run->run, PPROF_COMMENTS), ORDER_LITTLE);
        while (cursor_left(&list)) {
            uint64_t comment = pprof_number_bytes(pprof, cursor_blob(&list));
            struct map_entry *author = map_entry(&authors, comment, 0);
            pprof->failed |= !author;
            if (!author || (author->value && author->value != run->run))
                continue;
            author->value = run->run;
            buffer_put_varint(&pprof->message, comment);
        }
    }
    if (authors.entries.count)
        wire_put_message(&pprof->profile, PROFILE_COMMENT, &pprof->message);
    map_release(&authors);
}

static void put_string(struct pprof_writer *pprof, unsigned field, uint32_t string)
{
    wire_put_number(&pprof->profile, field, pprof_number_string(pprof, string));
}

void pprof_put_preamble(struct pprof_writer *pprof)
{
    find_decimals(pprof);
    if (pprof->failed)
        return;
    put_types(pprof);
    put_period(pprof);
    put_string(pprof, PROFILE_DEFAULT_SAMPLE_TYPE, default_type(pprof));
    put_times(pprof);
    put_comments(pprof);
    put_string(pprof, PROFILE_DROP_FRAMES, first_stated(pprof, PPROF_DROP_FRAMES));
    put_string(pprof, PROFILE_KEEP_FRAMES, first_stated(pprof, PPROF_KEEP_FRAMES));
    put_string(pprof, PROFILE_DOC_URL, first_stated(pprof, PPROF_DOC_URL));
}
