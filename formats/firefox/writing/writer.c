/* The firefox writer: the Firefox Profiler's processed format, with a track for each thread and
 * event. It writes version 47, which every later profiler upgrades as it loads. */
#include "formats/firefox/writing/writer.h"

#include <inttypes.h>

#include "formats/firefox/writing/state.h"
#include "libtrace/base/escape.h"

static void put_stack(struct track_writer *writer, const struct track_point *point)
{
    firefox_put_stack((struct firefox_writer *)writer, point->node);
}

static void put_time(struct track_writer *writer, const struct track_point *point)
{
    struct firefox_writer *firefox = (struct firefox_writer *)writer;
    firefox->clock = point->time == ABSENT ? firefox->clock + firefox->interval
                                           : MAX(firefox->clock, point->time - firefox->origin);
    if (firefox->bias)
        firefox_put_time(out_of(firefox), (int64_t)(firefox->clock - (uint64_t)firefox->bias));
    else
        buffer_put_fixed(out_of(firefox), firefox->clock, NS_PER_MS);
}

static void put_weight(struct track_writer *writer, const struct track_point *point)
{
    struct firefox_writer *firefox = (struct firefox_writer *)writer;
    if (firefox->is_duration)
        buffer_put_fixed(out_of(firefox), track_value(writer, point->amount), NS_PER_MS);
    else
        track_put_value(writer, point->event, point->amount);
}

static void put_cpu(struct track_writer *writer, const struct track_point *point)
{
    struct firefox_writer *firefox = (struct firefox_writer *)writer;
    buffer_put_fixed(out_of(firefox), point->aside, firefox->cpu_unit);
}

/* A carrier keeps its own times, which its markers and its meta share. */
static tbt_status put_samples(struct firefox_writer *firefox, const struct sample_track *track)
{
    struct buffer *out = out_of(firefox);
    bool is_carried = run_is_of(catalog_of(firefox), track->run, FIREFOX_FORMAT);
    const char *unit = track->point_count ? track_unit(&firefox->base, track) : "";
    firefox->is_duration = strcmp(unit, "nanoseconds") == 0;
    firefox->clock = 0;
    firefox->origin = is_carried ? 0 : firefox->base.time.first;
    firefox->bias =
        is_carried ? (int64_t)run_number(catalog_of(firefox), track->run, PROPERTY_TIME_BIAS) : 0;
    const char *type = firefox->is_duration ? "tracing-ms" : *unit ? unit : "samples";
    buffer_printf(out, ",\n\"samples\":{\"length\":%" PRIu64 ",\"weightType\":\"%s\",\"stack\":",
                  track->point_count, type);
    TRY(track_writer_list(&firefox->base, track, put_stack));
    buffer_put_text(out, ",\"time\":");
    TRY(track_writer_list(&firefox->base, track, put_time));
    buffer_put_text(out, ",\"weight\":");
    TRY(track_writer_list(&firefox->base, track, put_weight));
    if (track->has_asides) {
        buffer_put_text(out, ",\"threadCPUDelta\":");
        TRY(track_writer_list(&firefox->base, track, put_cpu));
    }
    buffer_put_u8(out, '}');
    if (track->point_count && track->time.first == ABSENT)
        session_note(firefox->base.base.session,
                     "samples without times stand side by side in the "
                     "Firefox Profiler's timeline, which then means nothing");
    return TBT_OK;
}

/* Ids are text. A suffix keeps apart those of other runs, later owners of an id, and a thread's
 * tracks of other events. */
static void put_id(struct buffer *out, const char *key, uint32_t id, size_t suffix)
{
    buffer_printf(out, ",\"%s\":\"%" PRIu32, key, id == ABSENT_ID ? 0 : id);
    if (suffix)
        buffer_printf(out, ".%zu", suffix);
    buffer_put_u8(out, '"');
}

/* What the title and the ids do not tell tbtool's own reader. */
static void put_origin(struct firefox_writer *firefox, const struct sample_track *track)
{
    const struct catalog *catalog = catalog_of(firefox);
    struct buffer *out = out_of(firefox);
    buffer_put_text(out, ",\"tbtool\":{\"event\":");
    escape_json(out, catalog_bytes(catalog, firefox->base.events.of.items[track->event].name));
    buffer_put_text(out, ",\"name\":");
    escape_json(out, catalog_bytes(catalog, track->thread_name));
    if (track->pid != ABSENT_ID)
        buffer_printf(out, ",\"pid\":%" PRIu32, track->pid);
    if (track->tid != ABSENT_ID)
        buffer_printf(out, ",\"tid\":%" PRIu32, track->tid);
    buffer_put_u8(out, '}');
}

static void put_own_members(struct firefox_writer *firefox, const struct sample_track *track,
                            size_t number)
{
    const struct track_writer *writer = &firefox->base;
    struct buffer *out = out_of(firefox);
    uint32_t pid = track->pid == ABSENT_ID ? track->tid : track->pid;
    bool is_first_kind = track->recording == 0 && track->event == 0 && track->tid != ABSENT_ID &&
                         !track->process_life && !track->thread_life;
    buffer_put_text(out, "\"name\":");
    track_put_title(writer, track, false);
    if (track->process_name) {
        buffer_put_text(out, ",\"processName\":");
        escape_json(out, catalog_bytes(catalog_of(firefox), track->process_name));
    }
    put_id(out, "pid", pid,
           track->recording + track->process_life * writer->recordings.entries.count);
    put_id(out, "tid", track->tid, is_first_kind ? 0 : number + 1);
    bool is_main = pid == track->tid && writer->events.of.count == 1 && pid != ABSENT_ID;
    buffer_printf(out, ",\"isMainThread\":%s", is_main ? "true" : "false");
    put_origin(firefox, track);
}

static void put_carried_id(struct buffer *out, const char *key, struct bytes id, size_t suffix)
{
    bool is_plain = json_is_string(id) || (id.length && byte_is_digit(id.data[0]));
    id = is_plain ? json_unquoted(id) : bytes_of_text("0");
    firefox_put_key(out, bytes_of_text(key));
    buffer_printf(out, "\"%.*s", (int)id.length, (const char *)id.data);
    if (suffix)
        buffer_printf(out, ".%zu", suffix);
    buffer_put_u8(out, '"');
}

static void put_carried_members(struct firefox_writer *firefox, const struct sample_track *track,
                                struct bytes note, size_t number)
{
    struct buffer *out = out_of(firefox);
    struct bytes pid = json_member(note, "pid");
    struct bytes tid = json_member(note, "tid");
    bool keeps_tid = !track->recording && tid.length && tid.data[0] != 'n';
    put_carried_id(out, "pid", pid, track->recording);
    if (!keeps_tid)
        put_carried_id(out, "tid", tid, number + 1);
    struct json json = json_over(note);
    for (struct bytes key, value; json_next_member(&json, &key, &value);) {
        if (words_equal(key, "pid") || (words_equal(key, "tid") && !keeps_tid))
            continue;
        firefox_put_key(out, key);
        buffer_put(out, value);
    }
    struct bytes name = json_member(note, "name");
    bool is_main = words_equal(name, "\"GeckoMain\"") ||
                   (pid.length && bytes_equal(json_unquoted(pid), json_unquoted(tid)));
    buffer_put_text(out, name.length ? "" : ",\"name\":\"thread\"");
    if (!json_member(note, "isMainThread").length)
        buffer_printf(out, ",\"isMainThread\":%s", is_main ? "true" : "false");
}

/* `thread` is the number of its note, if it has one. */
static tbt_status put_thread(struct firefox_writer *firefox, const struct sample_track *track,
                             uint64_t thread, size_t number)
{
    static const char *const needed[][2] = {
        {"processType", "\"default\""},  {"processStartupTime", "0"},
        {"processShutdownTime", "null"}, {"registerTime", "0"},
        {"unregisterTime", "null"},      {"pausedRanges", "[]"}};
    struct buffer *out = out_of(firefox);
    struct bytes note = firefox_note(catalog_of(firefox), track->run, NOTE_THREAD, thread);
    buffer_put_text(out, number ? ",\n{" : "\n{");
    if (note.length || !track->point_count)
        put_carried_members(firefox, track, note, number);
    else
        put_own_members(firefox, track, number);
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        if (!json_member(note, needed[i][0]).length)
            buffer_printf(out, ",\"%s\":%s", needed[i][0], needed[i][1]);
    }
    TRY(put_samples(firefox, track));
    TRY(firefox_put_markers(firefox, firefox_markers_of(firefox, track->run, thread)));
    TRY(firefox_put_tables(firefox));
    buffer_put_u8(out, '}');
    return TBT_OK;
}

/* The mean weight of a sample where that is a time; the timeline draws samples so wide. */
static uint64_t find_interval(const struct track_writer *writer)
{
    if (writer->events.of.count == 0)
        return NS_PER_MS;
    const struct event_sum *event = &writer->events.of.items[event_sums_busiest(&writer->events)];
    bool is_time =
        strcmp(catalog_text(writer->tree.sites.catalog, event->unit), "nanoseconds") == 0;
    uint64_t mean =
        event->total.weight / MAX(writer->counts_samples ? event->total.samples : event->kept, 1);
    return is_time && mean ? mean : NS_PER_MS;
}

static uint64_t thread_of_track(const struct firefox_writer *firefox,
                                const struct sample_track *track)
{
    struct sample row = {.pid = track->pid, .tid = track->tid, .thread_name = track->thread_name};
    uint32_t process_life = track->process_life;
    uint32_t thread_life = track->thread_life;
    row.process_life = process_life & LIFE_MASK;
    row.thread_life = thread_life & LIFE_MASK;
    return firefox_thread_number(catalog_of(firefox), &row,
                                 firefox->base.events.of.items[track->event].name);
}

/* Some threads have markers and no samples. */
static tbt_status put_threads(struct firefox_writer *firefox)
{
    struct track_writer *writer = &firefox->base;
    size_t number = 0;
    ARRAY_EACH(track, &writer->tracks)
        TRY(put_thread(firefox, track, thread_of_track(firefox, track), number++));
    ARRAY_EACH(list, &firefox->marker_lists) {
        const struct map_entry *known =
            map_entry(&writer->recordings, catalog_run(catalog_of(firefox), list->run)->id, 0);
        if (!known)
            return session_out_of_memory(writer->base.session);
        struct sample_track track = {
            .run = list->run, .recording = (uint32_t)(known - writer->recordings.entries.items)};
        if (!list->is_written)
            TRY(put_thread(firefox, &track, list->thread, number++));
    }
    return TBT_OK;
}

static tbt_status firefox_start(tbt_writer *base)
{
    struct firefox_writer *firefox = (struct firefox_writer *)base;
    TRY(track_writer_start(base));
    firefox->base.own_format = FIREFOX_FORMAT;
    firefox->base.tree.sites.keeps_styles = true;
    firefox->markers.session = base->session;
    firefox->causes = tbt_batch_new(base->session);
    return firefox->causes ? TBT_OK : session_out_of_memory(base->session);
}

/* The first carrier's meta says in what unit CPU use is written. */
static void note_run(struct firefox_writer *firefox, uint32_t run)
{
    const struct catalog *catalog = catalog_of(firefox);
    if (!run_is_of(catalog, run, FIREFOX_FORMAT) ||
        subset_add(firefox, &firefox->carriers, run) > 0)
        return;
    ARRAY_EACH(event, &catalog_run(catalog, run)->events) {
        uint32_t name = catalog_event(catalog, *event)->name;
        if (words_equal(catalog_bytes(catalog, name), THREAD_CPU_EVENT) ||
            words_equal(catalog_bytes(catalog, name), THREAD_CYCLES_EVENT))
            firefox->base.aside_name = name;
    }
}

static tbt_status firefox_write(tbt_writer *base, const tbt_batch *batch)
{
    struct firefox_writer *firefox = (struct firefox_writer *)base;
    uint32_t event = 0;
    ARRAY_EACH(sample, &batch->samples) {
        if (sample->event != event)
            note_run(firefox, catalog_event(catalog_of(firefox), sample->event)->run);
        event = sample->event;
    }
    ARRAY_EACH(record, &batch->records) {
        if (!record_is_marker(batch, record))
            continue;
        note_run(firefox, record->run);
        firefox_hold_marker(firefox, record->run, batch_bytes(batch, record->source));
    }
    return track_writer_write(base, batch);
}

static tbt_status firefox_finish(tbt_writer *base)
{
    struct firefox_writer *firefox = (struct firefox_writer *)base;
    track_writer_choose_unit(&firefox->base);
    /* A carrier's weights are what the profiler showed, even where they are all the same. */
    if (firefox->carriers.members.count && !base->session->settings.values)
        firefox->base.counts_samples = false;
    firefox->interval = find_interval(&firefox->base);
    firefox_put_header(firefox);
    TRY(put_threads(firefox));
    buffer_put_text(out_of(firefox), "]}\n");
    return TBT_OK;
}

static void firefox_release(tbt_writer *base)
{
    struct firefox_writer *firefox = (struct firefox_writer *)base;
    subset_release(&firefox->stacks);
    subset_release(&firefox->frames);
    subset_release(&firefox->functions);
    subset_release(&firefox->resources);
    subset_release(&firefox->natives);
    subset_release(&firefox->strings);
    subset_release(&firefox->carriers);
    map_release(&firefox->firsts);
    map_release(&firefox->numbers);
    map_release(&firefox->string_fields);
    map_release(&firefox->marker_numbers);
    ARRAY_EACH(list, &firefox->marker_lists) {
        ARRAY_RELEASE(&list->stored);
        buffer_release(&list->held);
    }
    ARRAY_RELEASE(&firefox->marker_lists);
    ARRAY_RELEASE(&firefox->styles);
    ARRAY_RELEASE(&firefox->path);
    ARRAY_RELEASE(&firefox->stack_styles);
    value_spool_release(&firefox->markers);
    tbt_batch_free(firefox->causes);
    track_writer_release(base);
}

const struct writer_ops firefox_writer_ops = {
    .size = sizeof(struct firefox_writer),
    .start = firefox_start,
    .write = firefox_write,
    .finish = firefox_finish,
    .release = firefox_release,
};
