/* Turns the samples of the database and its record files into batches. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "formats/registry.h"
#include "formats/vtune_database/entry.h"
#include "formats/vtune_database/hits.h"
#include "libtrace/model/loss.h"
#include "libtrace/stages/order/order.h"

/* The database's clock starts with the year 2008. */
#define EPOCH_NS (UINT64_C(1199145600) * 1000000000)
#define USER_MODE_EVENT "Samples"

enum {
    BATCH_TRAITS = BATCH_DETACHED | BATCH_UNNAMED
};

/* In the order of reading. A result has its hardware events in only one of the last three. */
enum dicer_phase {
    PHASE_USER_MODE,
    PHASE_RECORDS,
    PHASE_HARDWARE,
    PHASE_TOTALS,
    PHASE_END,
};

struct dicer_reader {
    tbt_reader base;
    struct input *input;
    bool owns_input;
    struct dicer_tables tables;
    struct table_walk table_walk;
    struct record_walk record_walk;
    enum dicer_phase phase;
    uint32_t run;
    tbt_batch *opening;
    struct map events;     /* by row and 0, and by name and 1 */
    struct map remainders; /* of a nanosecond, by function */
    uint64_t user_mode_samples;
    uint64_t hardware_samples;
    bool has_hardware_events;
    bool has_totals;
    bool has_reported_damage;
};

static uint32_t event_named(struct dicer_reader *reader, tbt_batch *batch, struct event event)
{
    struct map_entry *known = map_entry(&reader->events, event.name, 1);
    batch->failed |= !known;
    if (known && !known->value) {
        event.run = reader->run;
        known->value = catalog_add_event(batch->session->catalog, event);
        if (batch != reader->opening)
            batch_announce_run(batch, reader->run);
    }
    return known ? (uint32_t)known->value : 0;
}

static struct event user_mode_event(struct catalog *catalog)
{
    return (struct event){.name = catalog_intern_text(catalog, "cpu-time"),
                          .unit = catalog_intern_text(catalog, "nanoseconds")};
}

static struct event describe_event(struct dicer_reader *reader, int64_t id)
{
    struct dicer_store *store = &reader->tables.store;
    struct catalog *catalog = store->session->catalog;
    struct event event = {0};
    sqlite3_stmt *row = store_follow(store, ASK_EVENT, id);
    if (row) {
        event.period = column_reference(row, 1) == NO_ROW ? 0 : column_number(row, 1);
        if (store->statements[ASK_EVENT_NAME])
            row = store_follow(store, ASK_EVENT_NAME, column_reference(row, 0));
    }
    event.name =
        row && sqlite3_column_type(row, 0) == SQLITE_TEXT ? store_string(store, row, 0) : 0;
    if (bytes_equal(catalog_bytes(catalog, event.name), bytes_of_text(USER_MODE_EVENT)))
        return user_mode_event(catalog);
    reader->has_hardware_events |= event.name != 0;
    if (!event.name) {
        char name[32];
        snprintf(name, sizeof name, "event-%" PRId64, id);
        event.name = catalog_intern_text(catalog, name);
        event.flags = EVENT_NAME_GUESSED;
    }
    return event;
}

/* The kinds of core of a hybrid CPU each have a row for one event. 0 past the limit. */
static uint32_t event_of(struct dicer_reader *reader, tbt_batch *batch, int64_t id)
{
    uint32_t event = (uint32_t)map_get(&reader->events, (uint64_t)id, 0);
    if (event)
        return event;
    if (reader->events.entries.count >= LIMIT_EVENTS) {
        session_record_failure(batch->session, TBT_UNUSABLE,
                               "%s: has more events than the limit allows", reader->input->name);
        return 0;
    }
    event = event_named(reader, batch,
                        reader->phase == PHASE_USER_MODE && batch != reader->opening
                            ? user_mode_event(batch->session->catalog)
                            : describe_event(reader, id));
    batch->failed |= !map_set(&reader->events, (uint64_t)id, 0, event);
    return event;
}

/* What rounding takes from one sample goes to the function's next, so its total stays true. */
static uint64_t to_nanoseconds(struct dicer_reader *reader, tbt_batch *batch, uint32_t stack,
                               uint64_t ticks)
{
    uint32_t symbol = batch_frame_of(batch, stack)->symbol;
    struct map_entry *remainder =
        map_entry(&reader->remainders, catalog_symbol(batch->session->catalog, symbol)->name, 0);
    batch->failed |= !remainder;
    if (!remainder)
        return 0;
    uint64_t before = remainder->value;
    remainder->value = (before + ticks) % DICER_TICKS_PER_NS;
    const unsigned half = DICER_TICKS_PER_NS / 2;
    return (before + ticks + half) / DICER_TICKS_PER_NS - (before + half) / DICER_TICKS_PER_NS;
}

static void add_hit(struct dicer_reader *reader, tbt_batch *batch, const struct dicer_hit *hit)
{
    struct dicer_tables *tables = &reader->tables;
    struct dicer_thread thread = tables_thread(tables, hit->thread);
    struct sample sample = {
        .time = hit->time / DICER_TICKS_PER_NS,
        .weight = hit->weight,
        .count = 1,
        .event = event_of(reader, batch, hit->site.event),
        .pid = thread.pid,
        .tid = thread.tid,
        .cpu = tables_cpu(tables, hit->site.cpu),
        .stack = tables_stack(tables, batch, reader->run, &thread, &hit->site),
        .thread_name = thread.name,
        .process_name = thread.process_name,
    };
    if (reader->phase == PHASE_USER_MODE) {
        sample.weight = to_nanoseconds(reader, batch, sample.stack, hit->weight);
        reader->user_mode_samples++;
    } else {
        reader->hardware_samples++;
    }
    if (sample.event)
        batch_add_sample(batch, &sample);
}

static void add_total(struct dicer_reader *reader, tbt_batch *batch, sqlite3_stmt *row)
{
    struct dicer_store *store = &reader->tables.store;
    struct sample sample = BLANK_SAMPLE;
    sample.event = event_of(reader, batch, column_reference(row, 0));
    sample.count = column_number(row, 2);
    sample.weight = column_number(row, 3);
    if (sample.count == 0 || sample.count > UINT32_MAX || sample.weight > INT64_MAX) {
        store_mark_damage(store, "one of its totals is impossible");
        return;
    }
    sqlite3_stmt *function = store_follow(store, ASK_FUNCTION, column_reference(row, 1));
    struct symbol symbol = {.start = ABSENT,
                            .name = function ? store_string(store, function, 1) : 0};
    if (symbol.name) {
        struct mapping mapping = {.run = reader->run, .pid = ABSENT_ID};
        mapping.module = tables_segment(&reader->tables, column_reference(function, 3)).module;
        struct frame frame = {.form = FRAME_NAME,
                              .mapping = mapping.module ? batch_add_mapping(batch, &mapping) : 0,
                              .symbol = catalog_intern_symbol(batch->session->catalog, symbol)};
        sample.stack = batch_add_stack(batch, &frame, 1);
    }
    if (sample.event)
        batch_add_sample(batch, &sample);
}

static void report(struct dicer_reader *reader, tbt_batch *batch, enum loss_kind kind,
                   uint64_t samples, const char *cause)
{
    struct record loss = loss_found(kind, ABSENT, ABSENT);
    loss.loss.file = catalog_intern_text(batch->session->catalog, reader->input->name);
    loss.loss.samples = samples;
    batch_add_loss(batch, loss, "%s", cause);
}

static void step_through_totals(struct dicer_reader *reader, tbt_batch *batch)
{
    struct dicer_store *store = &reader->tables.store;
    sqlite3_stmt *row =
        reader->has_totals ? store_next(store, ASK_TOTALS) : store_ask(store, ASK_TOTALS, 0);
    if (row) {
        reader->has_totals = true;
        add_total(reader, batch, row);
        return;
    }
    reader->phase = PHASE_END;
    if (reader->has_totals)
        report(reader, batch, LOSS_MISSING, store->damage ? ABSENT : 0,
               "the records in pmu_data/end_tsc beside it are missing, which leaves VTune's totals "
               "by function or loop, without times, threads or stacks");
    else if (store->damage && reader->user_mode_samples == 0)
        report(reader, batch, LOSS_MISSING, ABSENT, "no samples are found in what is left of it");
    else if (reader->has_hardware_events)
        report(reader, batch, LOSS_MISSING, ABSENT,
               "the records in pmu_data/end_tsc beside it are missing");
}

static bool has_records(const struct dicer_reader *reader)
{
    ARRAY_EACH(file, &reader->record_walk.listing.files) {
        if (file->size || file->obstacle)
            return true;
    }
    return false;
}

static void leave_table(struct dicer_reader *reader, tbt_batch *batch)
{
    bool has_lost = reader->table_walk.has_lost;
    if (has_lost)
        report(reader, batch, LOSS_CORRUPT, ABSENT, "some of its samples cannot be read");
    if (reader->phase == PHASE_USER_MODE)
        reader->phase = has_records(reader) ? PHASE_RECORDS : PHASE_HARDWARE;
    else
        reader->phase = reader->hardware_samples ? PHASE_END : PHASE_TOTALS;
    reader->table_walk = table_walk_over(&reader->tables.store, false);
}

static void step(struct dicer_reader *reader, tbt_batch *batch)
{
    struct dicer_hit hit;
    if (reader->phase == PHASE_TOTALS) {
        step_through_totals(reader, batch);
    } else if (reader->phase == PHASE_RECORDS) {
        if (record_walk_step(&reader->record_walk, &reader->tables, batch, &hit))
            add_hit(reader, batch, &hit);
        else if (reader->record_walk.is_ended)
            reader->phase = PHASE_END;
    } else if (table_walk_next(&reader->table_walk, &reader->tables, &hit)) {
        add_hit(reader, batch, &hit);
    } else {
        leave_table(reader, batch);
    }
}

static tbt_status dicer_next(tbt_reader *base, tbt_batch **batch)
{
    struct dicer_reader *reader = (struct dicer_reader *)base;
    *batch = reader->opening;
    reader->opening = NULL;
    if (*batch || reader->phase == PHASE_END)
        return TBT_OK;
    TRY(reader_new_batch(base, BATCH_TRAITS, batch));
    tables_begin_batch(&reader->tables);
    while (reader->phase != PHASE_END && !batch_is_full(*batch) && base->session->status == TBT_OK)
        step(reader, *batch);
    const char *damage = reader->tables.store.damage;
    if (damage && !reader->has_reported_damage)
        dicer_add_damage(*batch, reader->input->name, damage);
    reader->has_reported_damage = damage != NULL;
    return TBT_OK;
}

static void dicer_release(tbt_reader *base)
{
    struct dicer_reader *reader = (struct dicer_reader *)base;
    tbt_batch_free(reader->opening);
    record_walk_release(&reader->record_walk);
    tables_release(&reader->tables);
    map_release(&reader->events);
    map_release(&reader->remainders);
    input_free(reader->owns_input ? reader->input : NULL);
}

static void list_raw_files(struct dicer_store *store, uint32_t run)
{
    struct buffer names = {0};
    for (sqlite3_stmt *row = store_ask(store, ASK_RAW_FILES, 0); row;
         row = store_next(store, ASK_RAW_FILES)) {
        struct bytes name = column_bytes(row, 0);
        if (name.length == 0 || name.length > NAME_MAX || memchr(name.data, '/', name.length))
            continue;
        buffer_put(&names, name);
        buffer_put_text(&names, "/");
    }
    store->session->catalog->failed |= names.failed;
    run_set(store->session->catalog, run, PROPERTY_RAW_FILES, buffer_bytes(&names));
    buffer_release(&names);
}

static void describe_run(struct dicer_reader *reader)
{
    struct dicer_store *store = &reader->tables.store;
    struct catalog *catalog = store->session->catalog;
    reader->run = catalog_add_run(catalog, "vtune-database");
    uint64_t id = 0;
    for (sqlite3_stmt *row = store_ask(store, ASK_PROCESSES, 0); row;
         row = store_next(store, ASK_PROCESSES))
        id = hash_pair(id, hash_pair(column_number(row, 0), column_number(row, 1)));
    catalog_run(catalog, reader->run)->id = id;
    run_set(catalog, reader->run, PROPERTY_RECORDER, bytes_of_text("VTune"));
    run_set_number(catalog, reader->run, PROPERTY_WALL_OFFSET, EPOCH_NS);
    list_raw_files(store, reader->run);
    for (sqlite3_stmt *row = store_ask(store, ASK_EVENTS_IN_USE, 0); row;
         row = store_next(store, ASK_EVENTS_IN_USE))
        event_of(reader, reader->opening, column_reference(row, 0));
    batch_announce_run(reader->opening, reader->run);
}

tbt_status dicer_open_samples(struct input *input, bool takes_over, tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct dicer_reader), .next = dicer_next, .release = dicer_release};
    tbt_session *session = input->session;
    struct dicer_reader *made = reader_new(session, &ops, reader);
    if (!made) {
        input_free(takes_over ? input : NULL);
        return session_out_of_memory(session);
    }
    made->input = input;
    made->owns_input = takes_over;
    TRY(tables_open(&made->tables, input));
    if (!made->tables.store.connection)
        return session_fail(session, TBT_UNUSABLE,
                            "%s: %s, and no table can be read; VTune can make it anew from the raw "
                            "files, with 'vtune -finalize'",
                            input->name, made->tables.store.damage);
    TRY(reader_new_batch(*reader, BATCH_TRAITS, &made->opening));
    describe_run(made);
    if (takes_over)
        input_report_wrapper(input, made->opening);
    TRY(record_walk_open(&made->record_walk, input, made->opening));
    made->table_walk = table_walk_over(&made->tables.store, true);
    TRY(session_check(session));
    /* The tables go thread by thread. */
    return has_records(made) ? TBT_OK : stage_order(reader);
}
