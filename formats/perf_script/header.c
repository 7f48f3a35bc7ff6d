/* The run and its events, as far as `perf script` text describes them. */
#include <inttypes.h>

#include "formats/perf_script/perf_script.h"
#include "libtrace/base/line_name.h"
#include "libtrace/base/words.h"

#define RUN_ID_START "# tbtool run : "

static const struct {
    const char *start;
    const char *property;
} header_lines[] = {
    {"# hostname : ", PROPERTY_HOST},     {"# os release : ", PROPERTY_OS_RELEASE},
    {"# arch : ", PROPERTY_ARCHITECTURE}, {"# nrcpus online : ", PROPERTY_CPU_COUNT},
    {"# cpudesc : ", PROPERTY_CPU},       {"# cmdline : ", PROPERTY_COMMAND},
};

void script_events_release(struct script_events *events)
{
    map_release(&events->numbers);
    map_release(&events->runs);
    map_release(&events->periods);
    map_release(&events->frequencies);
    *events = (struct script_events){0};
}

void script_write_header(struct buffer *out, const struct catalog *catalog, uint32_t run)
{
    buffer_put_text(out, SCRIPT_HEADER_RULE "\n");
    for (size_t i = 0; i < COUNT_OF(header_lines); i++) {
        struct bytes value = run_bytes(catalog, run, header_lines[i].property);
        if (value.length == 0)
            continue;
        buffer_put_text(out, header_lines[i].start);
        line_name_put(out, value, "");
        buffer_put_u8(out, '\n');
    }
    buffer_put_text(out, SCRIPT_HEADER_RULE "\n#\n");
}

void script_write_run_id(struct buffer *out, uint64_t id)
{
    buffer_printf(out, RUN_ID_START "%" PRIu64 "\n", id);
}

/* The first id after a header is that of the run which the header describes. */
static void enter_run(struct text_reader *reader, struct script_events *events, uint64_t id)
{
    uint32_t known = (uint32_t)map_get(&events->runs, id, 0);
    if (known) {
        reader->run = known;
        return;
    }
    if (events->runs.entries.count == LIMIT_EVENTS)
        return;
    if (events->runs.entries.count || events->numbers.entries.count)
        text_reader_begin_run(reader);
    if (!reader->run)
        return;
    catalog_run(reader->base.session->catalog, reader->run)->id = id;
    batch_announce_run(reader->batch, reader->run);
    reader->batch->failed |= !map_set(&events->runs, id, 0, reader->run);
}

/* "cycles, , size = 112, { sample_period, sample_freq } = 4000, ..., freq = 1, ..." */
static void read_event(struct text_reader *reader, struct script_events *events, struct bytes text)
{
    struct bytes rest;
    uint64_t value = 0;
    bool is_frequency = words_contain(text, ", freq = 1");
    if (words_split_last(&text, "sample_freq } = ", &rest) &&
        !word_as_decimal(words_take_until(&rest, ','), &value))
        value = 0;
    while (words_split_last(&text, ", ", &rest)) {
    }
    uint32_t name = text_reader_name(reader, text);
    reader->batch->failed |= !map_set(&events->periods, name, 0, is_frequency ? 0 : value) ||
                             !map_set(&events->frequencies, name, 0, is_frequency ? value : 0);
}

void script_read_comment(struct text_reader *reader, struct script_events *events,
                         struct bytes text)
{
    static const char event_start[] = "# event : name = ";
    struct catalog *catalog = reader->base.session->catalog;
    if (words_equal(text, SCRIPT_HEADER_RULE) && events->numbers.entries.count) {
        script_events_release(events);
        text_reader_begin_run(reader);
    }
    uint64_t id;
    if (bytes_start_with(text, RUN_ID_START) &&
        word_as_decimal(bytes_after(text, strlen(RUN_ID_START)), &id))
        enter_run(reader, events, id);
    if (bytes_start_with(text, event_start))
        read_event(reader, events, bytes_after(text, strlen(event_start)));
    for (size_t i = 0; i < COUNT_OF(header_lines); i++) {
        if (!bytes_start_with(text, header_lines[i].start))
            continue;
        uint32_t value = text_reader_name(reader, bytes_after(text, strlen(header_lines[i].start)));
        run_set(catalog, reader->run, header_lines[i].property, catalog_bytes(catalog, value));
        batch_announce_run(reader->batch, reader->run);
    }
}

bool script_knows_event(struct text_reader *reader, const struct script_events *events,
                        struct bytes name)
{
    return map_get(&events->numbers, text_reader_name(reader, name), reader->run) != 0;
}

/* "sched:sched_switch" is one; "cycles:ppp" has only modifiers. */
static bool is_tracepoint(struct bytes name)
{
    struct bytes system = words_take_until(&name, ':');
    struct bytes point = words_take_until(&name, ':');
    return point.length && !words_consist_of(point, "ukhIGHpPSDWebR") &&
           !words_contain(system, "/") && !words_contain(point, "=") &&
           !byte_is_digit(point.data[0]);
}

uint32_t script_event_of(struct text_reader *reader, struct script_events *events,
                         const struct script_heading *heading)
{
    struct catalog *catalog = reader->base.session->catalog;
    struct event event = {.name = text_reader_name(reader, heading->event)};
    if (!event.name && events->periods.entries.count == 1)
        event.name = (uint32_t)events->periods.entries.items[0].first;
    uint32_t key = event.name;
    uint32_t known = (uint32_t)map_get(&events->numbers, key, reader->run);
    if (known || events->numbers.entries.count == LIMIT_EVENTS)
        return known;

    struct bytes name = catalog_bytes(catalog, key);
    event.period = map_get(&events->periods, key, 0);
    event.frequency = map_get(&events->frequencies, key, 0);
    event.flags = is_tracepoint(name) ? EVENT_TRACE : 0;
    if ((bytes_start_with(name, "cpu-clock") || bytes_start_with(name, "task-clock")) &&
        (heading->period != ABSENT || event.period))
        event.unit = catalog_intern_text(catalog, "nanoseconds");
    if (!key) {
        event.name = catalog_intern_text(catalog, "samples");
        event.flags = EVENT_NAME_GUESSED;
    }
    uint32_t added = text_reader_add_event(reader, event);
    reader->batch->failed |= !map_set(&events->numbers, key, reader->run, added);
    return added;
}
