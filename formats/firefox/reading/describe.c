/* The run, its events and its threads, from the document's descriptions and a look at its samples.
 */
#include <inttypes.h>

#include "formats/firefox/reading/state.h"

enum {
    NEWEST_PROCESSED = 75,
    NEWEST_GECKO = 36,
    MOST_NOTES = 16384, /* of a series, but see below */
    MOST_SMALL_SERIES = 4096,
    MOST_WEIGHT_DECIMALS = 9,
};

/* Some recorders give the time since boot as their start. */
#define EARLIEST_DATE_NS INT64_C(500000000000000000)

uint32_t firefox_intern(struct firefox_reader *firefox, struct bytes value)
{
    firefox->scratch.length = 0;
    if (json_is_string(value))
        json_put_text(&firefox->scratch, value);
    return catalog_intern(firefox->catalog,
                          bytes_head(buffer_bytes(&firefox->scratch), LIMIT_NAME_LENGTH));
}

static bool has_room(struct firefox_reader *firefox, enum note_series series)
{
    bool is_small = series == NOTE_PAGE || series == NOTE_SCHEMA;
    if (firefox->note_counts[series] < (is_small ? MOST_SMALL_SERIES : MOST_NOTES))
        return true;
    session_warn(firefox->base.session,
                 "%s: has more libraries, threads, pages or kinds of frame than can be carried; "
                 "the samples are whole, but a Firefox output lacks some of those details",
                 firefox->input->name);
    return false;
}

uint32_t firefox_add_note(struct firefox_reader *firefox, enum note_series series,
                          struct bytes note)
{
    uint32_t text = catalog_intern(firefox->catalog, note);
    uint32_t number = (uint32_t)map_get(&firefox->notes, series, text);
    if (number || !text || !has_room(firefox, series))
        return number;
    number = ++firefox->note_counts[series];
    firefox->catalog->failed |= !map_set(&firefox->notes, series, text, number);
    firefox_note_set(firefox->catalog, firefox->run, series, number, note);
    firefox->has_news = true;
    return number;
}

static struct bytes meta_of(const struct firefox_reader *firefox, size_t process)
{
    return buffer_bytes(&firefox->document.processes.items[process].members);
}

static tbt_status check_version(struct firefox_reader *firefox)
{
    struct bytes meta = meta_of(firefox, 0);
    uint64_t processed = cell_number(json_member(meta, "preprocessedProfileVersion"));
    bool is_gecko = processed == ABSENT;
    uint64_t version = is_gecko ? cell_number(json_member(meta, "version")) : processed;
    unsigned newest = is_gecko ? NEWEST_GECKO : NEWEST_PROCESSED;
    if (version != ABSENT && version > newest)
        return session_fail(firefox->base.session, TBT_UNUSABLE,
                            "%s: is version %" PRIu64 " of the Firefox Profiler's %s format, and "
                            "this tbtool reads up to version %u; try a newer tbtool",
                            firefox->input->name, version, is_gecko ? "Gecko" : "processed",
                            newest);
    if (!firefox->document.has_threads)
        return session_fail(firefox->base.session, TBT_UNUSABLE,
                            "%s: has no list of threads, so it is no Firefox profile, or is cut or "
                            "damaged before its first sample",
                            firefox->input->name);
    return TBT_OK;
}

/* The first schema of a name holds for all processes. */
static void keep_schemas(struct firefox_reader *firefox, struct bytes meta)
{
    struct json json = json_over(json_member(meta, "markerSchema"));
    for (struct bytes schema; json_next_element(&json, &schema);) {
        struct map_entry *seen = map_entry(&firefox->notes, NOTE_SERIES_COUNT,
                                           hash_bytes(0, json_member(schema, "name")));
        firefox->catalog->failed |= !seen || !string_fields_learn(&firefox->string_fields, schema);
        if (seen && !seen->value++)
            firefox_add_note(firefox, NOTE_SCHEMA, schema);
    }
}

static void keep_list(struct firefox_reader *firefox, const struct firefox_owner *process,
                      enum firefox_table_kind kind)
{
    struct firefox_rows rows = firefox_rows_of(&firefox->document, process->tables[kind], kind);
    while (firefox_rows_next(&rows)) {
        struct bytes element = rows.cells[CELL_DATA];
        /* Gecko lists all libraries with their addresses; those are kept once a frame is in one. */
        if (kind == TABLE_PAGES ? !json_member(element, "tabID").length
                                : json_member(element, "start").length)
            continue;
        firefox->data.length = 0;
        json_put_compact(&firefox->data, element);
        firefox_add_note(firefox, kind == TABLE_PAGES ? NOTE_PAGE : NOTE_LIBRARY,
                         buffer_bytes(&firefox->data));
    }
}

static void keep_meta(struct firefox_reader *firefox)
{
    static const struct {
        const char *key;
        const char *property;
    } texts[] = {
        {"product", PROPERTY_COMMAND}, {"oscpu", PROPERTY_OS_RELEASE}, {"CPUName", PROPERTY_CPU}};
    struct catalog *catalog = firefox->catalog;
    struct bytes meta = meta_of(firefox, 0);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        run_set(catalog, firefox->run, texts[i].property,
                catalog_bytes(catalog, firefox_intern(firefox, json_member(meta, texts[i].key))));

    struct buffer *out = &firefox->data;
    struct json json = json_over(meta);
    out->length = 0;
    buffer_put_u8(out, '{');
    for (struct bytes key, value; json_next_member(&json, &key, &value);) {
        if (words_equal(key, "markerSchema"))
            continue;
        firefox_put_key(out, key);
        buffer_put(out, value);
    }
    buffer_put_u8(out, '}');
    run_set(catalog, firefox->run, PROPERTY_FIREFOX_META, buffer_bytes(out));

    out->length = 0;
    ARRAY_EACH(key, &firefox->document.unread.entries) {
        buffer_put_text(out, out->length ? ", " : "");
        buffer_put(out, *key);
    }
    run_set(catalog, firefox->run, PROPERTY_FIREFOX_UNREAD, buffer_bytes(out));
    ARRAY_EACH(process, &firefox->document.processes) {
        keep_schemas(firefox, buffer_bytes(&process->members));
        keep_list(firefox, process, TABLE_LIBRARIES);
        keep_list(firefox, process, TABLE_PAGES);
    }
}

static uint32_t find_event(struct firefox_reader *firefox, uint32_t name, const char *unit)
{
    struct catalog *catalog = firefox->catalog;
    struct event event = {
        .run = firefox->run, .name = name, .unit = catalog_intern_text(catalog, unit)};
    ARRAY_EACH(known, &catalog_run(catalog, firefox->run)->events) {
        if (catalog_event(catalog, *known)->name == name &&
            catalog_event(catalog, *known)->unit == event.unit)
            return *known;
    }
    return catalog_add_event(catalog, event);
}

/* tbtool's own output says what its tracks were made of. */
static uint32_t event_of_thread(struct firefox_reader *firefox, struct bytes own, uint32_t type)
{
    struct bytes text = catalog_bytes(firefox->catalog, type);
    bool is_time = words_equal(text, "tracing-ms");
    bool is_size = words_equal(text, "bytes");
    uint32_t name = firefox_intern(firefox, json_member(own, "event"));
    if (!name || catalog_run(firefox->catalog, firefox->run)->events.count + 4 >= LIMIT_EVENTS)
        name = catalog_intern_text(firefox->catalog, is_time   ? "time"
                                                     : is_size ? "bytes"
                                                               : "samples");
    return find_event(firefox, name, is_time ? "nanoseconds" : is_size ? "bytes" : "");
}

/* An id is a number or text, in which a suffix marks a later owner. */
static uint32_t id_of(struct bytes value)
{
    struct bytes text = json_unquoted(value);
    uint64_t id;
    return word_as_decimal(words_take_until(&text, '.'), &id) && id < ABSENT_ID ? (uint32_t)id
                                                                                : ABSENT_ID;
}

static uint32_t next_life(struct firefox_reader *firefox, struct map *lives, uint64_t first,
                          uint64_t second)
{
    struct map_entry *entry = map_entry(lives, first, second);
    firefox->catalog->failed |= !entry;
    return entry ? (uint32_t)entry->value++ : 0;
}

static struct sample row_of_thread(struct firefox_reader *firefox, struct bytes members,
                                   uint32_t weight_type, struct map *lives)
{
    struct bytes own = json_member(members, "tbtool");
    struct sample row = BLANK_SAMPLE;
    row.event = event_of_thread(firefox, own, weight_type);
    row.pid = id_of(json_member(own.length ? own : members, "pid"));
    row.tid = id_of(json_member(own.length ? own : members, "tid"));
    row.thread_name = firefox_intern(firefox, json_member(own.length ? own : members, "name"));
    row.process_name = firefox_intern(firefox, json_member(members, "processName"));

    uint64_t spelling = hash_bytes(0, json_unquoted(json_member(members, "pid")));
    uint64_t life = map_get(lives, ABSENT, spelling);
    if (!life) {
        life = next_life(firefox, lives, 0, row.pid) + UINT64_C(1);
        firefox->catalog->failed |= !map_set(lives, ABSENT, spelling, life);
    }
    row.process_life = (life - 1) & LIFE_MASK;
    row.thread_life =
        next_life(firefox, lives, row.event, hash_pair(spelling, row.tid)) & LIFE_MASK;
    return row;
}

static void keep_thread(struct firefox_reader *firefox, struct bytes members,
                        const struct firefox_thread *thread)
{
    if (!has_room(firefox, NOTE_THREAD))
        return;
    struct buffer *out = &firefox->data;
    struct json json = json_over(members);
    out->length = 0;
    buffer_put_u8(out, '{');
    for (struct bytes key, value; json_next_member(&json, &key, &value);) {
        firefox_put_key(out, key);
        firefox_put_shifted(out, value, bytes_end_with(key, "Time") ? thread->shift : 0);
    }
    buffer_put_u8(out, '}');
    firefox->note_counts[NOTE_THREAD]++;
    firefox_note_set(firefox->catalog, firefox->run, NOTE_THREAD, thread->number,
                     buffer_bytes(out));
}

int64_t firefox_sample_time(struct firefox_reader *firefox, const struct firefox_thread *thread)
{
    const struct bytes *cells = firefox->rows.cells;
    firefox->clock = firefox_table_has(firefox->rows.table, CELL_TIME)
                         ? cell_time(cells[CELL_TIME])
                         : firefox_time_sum(firefox->clock, cell_time(cells[CELL_TIME_DELTA]));
    return firefox_time_sum(firefox->clock, thread->shift);
}

/* Finds the earliest time, and whether weights need a sign or decimals. */
static void survey_samples(struct firefox_reader *firefox, const struct firefox_table *samples,
                           const struct firefox_thread *thread)
{
    struct event *event = catalog_event(firefox->catalog, thread->row.event);
    bool is_time = words_equal(catalog_bytes(firefox->catalog, event->unit), "nanoseconds");
    firefox->rows = firefox_rows_of(&firefox->document, samples, TABLE_SAMPLES);
    firefox->clock = 0;
    while (firefox_rows_next(&firefox->rows)) {
        int64_t time = firefox_sample_time(firefox, thread);
        if (time != NO_TIME)
            firefox->bias = MAX(firefox->bias, -time);
        struct bytes weight = firefox->rows.cells[CELL_WEIGHT];
        if (cell_is_null(weight))
            continue;
        int64_t value = 0;
        while (!is_time && event->decimals < MOST_WEIGHT_DECIMALS &&
               json_fixed(weight, event->decimals, &value) == JSON_ROUNDED)
            event->decimals++;
        event->flags |= weight.data[0] == '-' ? EVENT_SIGNED : 0;
    }
}

static void add_cpu_event(struct firefox_reader *firefox)
{
    struct bytes units = json_member(meta_of(firefox, 0), "sampleUnits");
    struct bytes unit = catalog_bytes(
        firefox->catalog, firefox_intern(firefox, json_member(units, "threadCPUDelta")));
    bool is_time = bytes_end_with(unit, "s") && !words_contain(unit, "cycles");
    if (!unit.length)
        return;
    firefox->cpu_decimals = is_time && !words_equal(unit, "ns") ? 3 : 0;
    firefox->cpu_event = find_event(
        firefox,
        catalog_intern_text(firefox->catalog, is_time ? THREAD_CPU_EVENT : THREAD_CYCLES_EVENT),
        is_time ? "nanoseconds" : "");
}

static tbt_status describe_threads(struct firefox_reader *firefox, struct map *lives)
{
    struct catalog *catalog = firefox->catalog;
    int64_t start = cell_time(json_member(meta_of(firefox, 0), "startTime"));
    uint32_t weight_type = 0;
    bool has_cpu = false;
    ARRAY_EACH(owner, &firefox->document.threads) {
        const struct firefox_table *samples = owner->tables[TABLE_SAMPLES];
        struct bytes members = buffer_bytes(&owner->members);
        /* A thread that is cut before it says so is taken to weigh as the one before it. */
        if (samples && (samples->is_whole || samples->weight_type))
            weight_type = samples->weight_type;
        struct firefox_thread thread = {.row = row_of_thread(firefox, members, weight_type, lives)};
        int64_t own_start =
            owner->process ? cell_time(json_member(meta_of(firefox, owner->process), "startTime"))
                           : start;
        thread.shift = start == NO_TIME ? NO_TIME : firefox_time_sum(own_start, -start);
        thread.shift = thread.shift == NO_TIME ? 0 : thread.shift;
        thread.number = firefox_thread_number(catalog, &thread.row,
                                              catalog_event(catalog, thread.row.event)->name);
        if (catalog->failed || !ARRAY_PUSH(&firefox->threads, thread))
            return session_out_of_memory(firefox->base.session);
        keep_thread(firefox, members, &thread);
        survey_samples(firefox, samples, &thread);
        has_cpu |= firefox_table_has(samples, CELL_CPU);
        TRY(session_check(firefox->base.session));
    }
    if (!firefox->threads.count)
        event_of_thread(firefox, bytes_of(NULL, 0), 0);
    if (has_cpu)
        add_cpu_event(firefox);
    if (firefox->bias)
        run_set_number(catalog, firefox->run, PROPERTY_TIME_BIAS, (uint64_t)firefox->bias);
    if (start > EARLIEST_DATE_NS)
        run_set_number(catalog, firefox->run, PROPERTY_WALL_OFFSET,
                       (uint64_t)(start - firefox->bias));
    return TBT_OK;
}

tbt_status firefox_describe(struct firefox_reader *firefox)
{
    TRY(check_version(firefox));
    firefox->run = catalog_add_run(firefox->catalog, FIREFOX_FORMAT);
    if (!firefox->run)
        return session_out_of_memory(firefox->base.session);
    uint64_t id = hash_bytes(0, meta_of(firefox, 0));
    if (firefox->document.threads.count)
        id = hash_bytes(id, buffer_bytes(&firefox->document.threads.items->members));
    /* Two profiles of one id would be taken for parts of one, and share their notes. */
    catalog_run(firefox->catalog, firefox->run)->id =
        hash_pair(id, firefox->document.stream.input->offset);
    keep_meta(firefox);
    struct map lives = {0};
    tbt_status status = describe_threads(firefox, &lives);
    map_release(&lives);
    firefox->rows = (struct firefox_rows){0};
    firefox->has_news = true;
    return status;
}
