/* Learns runs and symbols. */
#include "formats/tb/content/dictionary.h"

#include "libtrace/model/label.h"

static void note_change(struct dictionary *dictionary, uint32_t run)
{
    if (dictionary->changed_runs.count == 0 || *ARRAY_LAST(&dictionary->changed_runs) != run)
        dictionary->catalog->failed |= !ARRAY_PUSH(&dictionary->changed_runs, run);
}

void dictionary_announce(struct dictionary *dictionary, tbt_batch *batch)
{
    size_t count = dictionary->changed_runs.count;
    if (count == 0 || !ARRAY_RESERVE(&batch->records, count)) {
        batch->failed |= count > 0;
        return;
    }
    struct record *records = batch->records.items;
    memmove(records + count, records, batch->records.count * sizeof *records);
    batch->records.count += count;
    for (size_t i = 0; i < count; i++)
        records[i] = (struct record){
            .kind = RECORD_RUN, .time = ABSENT, .run = dictionary->changed_runs.items[i]};
    dictionary->changed_runs.count = 0;
}

/* NULL for the number 0, and after a failure. */
static struct stated_run *take_stated_run(struct dictionary *dictionary, struct cursor *cursor)
{
    uint32_t number = cursor_varint_below(cursor, MOST_RUNS);
    if (number == 0)
        return NULL;
    if (!ARRAY_EXTEND_TO(&dictionary->runs, number)) {
        dictionary->catalog->failed = true;
        cursor_fail(cursor);
        return NULL;
    }
    struct stated_run *stated = &dictionary->runs.items[number - 1];
    if (!stated->run) {
        stated->run = catalog_add_run(dictionary->catalog, "");
        catalog_run(dictionary->catalog, stated->run)->id = hash_pair(dictionary->file_id, number);
        note_change(dictionary, stated->run);
    }
    return stated;
}

uint32_t dictionary_take_run(struct dictionary *dictionary, struct cursor *cursor)
{
    const struct stated_run *stated = take_stated_run(dictionary, cursor);
    return stated ? stated->run : 0;
}

static uint32_t event_at(struct dictionary *dictionary, uint32_t run, uint32_t index)
{
    struct catalog *catalog = dictionary->catalog;
    while (catalog_run(catalog, run)->events.count <= index) {
        struct event event = {.run = run,
                              .name = catalog_intern_text(catalog, UNKNOWN_LABEL),
                              .flags = EVENT_NAME_GUESSED};
        if (!catalog_add_event(catalog, event))
            return 0;
        note_change(dictionary, run);
    }
    return catalog_run(catalog, run)->events.items[index];
}

uint32_t dictionary_take_event(struct dictionary *dictionary, uint32_t run, struct cursor *cursor)
{
    size_t known = catalog_run(dictionary->catalog, run)->events.count;
    uint32_t index = cursor_varint_below(cursor, known + LIMIT_EVENTS - dictionary->made_up_events);
    uint32_t event = run && !cursor->failed ? event_at(dictionary, run, index) : 0;
    dictionary->made_up_events += catalog_run(dictionary->catalog, run)->events.count - known;
    if (!event)
        cursor_fail(cursor);
    return event;
}

static uint32_t take_string(struct catalog *catalog, struct cursor *cursor)
{
    return catalog_intern(catalog, cursor_blob(cursor));
}

/* What this session's stages have done to the event stays. */
static bool learn_event(struct catalog *catalog, struct cursor fields, uint32_t number)
{
    struct event event = *catalog_event(catalog, number);
    event.name = take_string(catalog, &fields);
    event.unit = take_string(catalog, &fields);
    event.flags = (event.flags & EVENT_UNWOUND) | (uint32_t)cursor_varint(&fields);
    event.period = cursor_varint(&fields);
    event.frequency = cursor_varint(&fields);
    event.register_mask = cursor_varint(&fields);
    event_set_earlier_factor(&event, cursor_double(&fields));
    event.source = take_string(catalog, &fields);
    event.weighing.stated = cursor_left(&fields) ? cursor_varint(&fields) : 0;
    event.decimals = cursor_left(&fields) ? cursor_varint_below(&fields, MOST_DECIMALS + 1) : 0;
    if (!fields.failed && number)
        *catalog_event(catalog, number) = event;
    return !fields.failed;
}

static bool learn_run(struct dictionary *dictionary, struct cursor fields, uint32_t run)
{
    struct catalog *catalog = dictionary->catalog;
    catalog_run(catalog, run)->id = cursor_u64(&fields);
    catalog_run(catalog, run)->format = take_string(catalog, &fields);
    catalog_run(catalog, run)->order = cursor_u8(&fields) ? ORDER_BIG : ORDER_LITTLE;
    uint32_t event_count = cursor_varint_below(&fields, LIMIT_EVENTS + 1);
    for (uint32_t i = 0; i < event_count; i++) {
        struct cursor event = cursor_over(cursor_blob(&fields), ORDER_LITTLE);
        if (!learn_event(catalog, event, cursor_left(&event) ? event_at(dictionary, run, i) : 0))
            return false;
    }
    for (uint32_t left = cursor_varint_below(&fields, LIMIT_EVENTS); left > 0 && !fields.failed;
         left--) {
        const char *key = catalog_text(catalog, take_string(catalog, &fields));
        run_set(catalog, run, key, cursor_blob(&fields));
    }
    return !fields.failed;
}

bool dictionary_learn_runs(struct dictionary *dictionary, const struct columns *columns)
{
    for (struct cursor cursor = column_cursor(columns, COLUMN_RUNS); cursor_left(&cursor);) {
        struct stated_run *stated = take_stated_run(dictionary, &cursor);
        struct bytes description = cursor_blob(&cursor);
        if (!stated || !stated->run || cursor.failed)
            return false;
        uint64_t digest = hash_bytes(0, description);
        if (digest == stated->digest)
            continue;
        if (!learn_run(dictionary, cursor_over(description, ORDER_LITTLE), stated->run))
            return false;
        stated->digest = digest;
        note_change(dictionary, stated->run);
    }
    return true;
}

/* Gives the system name, which the caller interns only if the symbol is new. */
static struct bytes take_symbol_details(struct cursor *details, struct bytes name,
                                        struct symbol *symbol)
{
    if (!cursor_left(details))
        return bytes_of(NULL, 0);
    uint64_t first = cursor_varint(details);
    symbol->flags = (uint32_t)(first >> 1);
    symbol->start_line = (uint32_t)cursor_varint(details);
    symbol->column = (uint32_t)cursor_varint(details);
    return first & 1 ? name : cursor_blob(details);
}

bool dictionary_learn_symbols(struct dictionary *dictionary, const struct columns *columns)
{
    struct catalog *catalog = dictionary->catalog;
    struct cursor fields = column_cursor(columns, COLUMN_SYMBOLS);
    struct cursor names = column_cursor(columns, COLUMN_SYMBOL_NAMES);
    struct cursor details = column_cursor(columns, COLUMN_SYMBOL_DETAILS);
    size_t index = cursor_left(&fields) ? cursor_varint_below(&fields, MOST_SEGMENT_SYMBOLS) : 0;
    for (; cursor_left(&fields); index++) {
        uint64_t first = cursor_varint_below(&fields, 2 * (LIMIT_RECORD_SIZE + 1));
        struct bytes name = cursor_bytes(&names, first >> 1);
        struct symbol symbol = {.start = take_optional(&fields)};
        struct bytes file = first & 1 ? cursor_blob(&names) : bytes_of(NULL, 0);
        symbol.line = first & 1 ? (uint32_t)cursor_varint(&fields) : 0;
        uint32_t outer = first & 1 ? cursor_varint_below(&fields, index + 1) : 0;
        struct bytes system_name = take_symbol_details(&details, name, &symbol);
        if (fields.failed || names.failed || details.failed || index >= MOST_SEGMENT_SYMBOLS)
            return false;
        if (!ARRAY_EXTEND_TO(&dictionary->symbols, index + 1)) {
            catalog->failed = true;
            return false;
        }
        symbol.outer = outer ? dictionary->symbols.items[outer - 1] : 0;
        if (dictionary->symbols.items[index] || (outer && !symbol.outer))
            continue;
        symbol.name = catalog_intern(catalog, name);
        symbol.file = catalog_intern(catalog, file);
        symbol.system_name = catalog_intern(catalog, system_name);
        dictionary->symbols.items[index] = catalog_intern_symbol(catalog, symbol);
    }
    return !fields.failed;
}
