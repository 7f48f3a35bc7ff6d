/* States runs and symbols. */
#include "formats/tb/content/dictionary.h"

#include "libtrace/base/words.h"
#include "libtrace/model/firefox_source.h"
#include "libtrace/model/weighing.h"

void dictionary_release(struct dictionary *dictionary)
{
    ARRAY_RELEASE(&dictionary->runs);
    ARRAY_RELEASE(&dictionary->symbols);
    ARRAY_RELEASE(&dictionary->run_numbers);
    ARRAY_RELEASE(&dictionary->symbol_numbers);
    ARRAY_RELEASE(&dictionary->event_indexes);
    ARRAY_RELEASE(&dictionary->path);
    ARRAY_RELEASE(&dictionary->changed_runs);
    buffer_release(&dictionary->scratch);
    *dictionary = (struct dictionary){.catalog = dictionary->catalog};
}

void dictionary_begin_segment(struct dictionary *dictionary)
{
    dictionary->symbols.count = dictionary->symbol_numbers.count = dictionary->stated_symbols = 0;
}

static uint32_t out_of_memory(struct dictionary *dictionary)
{
    dictionary->catalog->failed = true;
    return 0;
}

uint32_t dictionary_number_run(struct dictionary *dictionary, uint32_t run)
{
    if (!ARRAY_EXTEND_TO(&dictionary->run_numbers, (size_t)run + 1))
        return out_of_memory(dictionary);
    uint32_t *number = &dictionary->run_numbers.items[run];
    if (run && !*number) {
        if (!ARRAY_PUSH(&dictionary->runs, (struct stated_run){.run = run}))
            return out_of_memory(dictionary);
        *number = (uint32_t)dictionary->runs.count;
        dictionary->may_have_new_runs = true;
    }
    return *number;
}

uint32_t dictionary_index_event(struct dictionary *dictionary, uint32_t event)
{
    const struct catalog *catalog = dictionary->catalog;
    if (!ARRAY_EXTEND_TO(&dictionary->event_indexes, catalog->events.count))
        return out_of_memory(dictionary);
    uint32_t *indexes = dictionary->event_indexes.items;
    if (!indexes[event]) {
        const struct run *run = catalog_run(catalog, catalog_event(catalog, event)->run);
        for (uint32_t i = 0; i < run->events.count; i++)
            indexes[run->events.items[i]] = i + 1;
        dictionary->may_have_new_runs = true;
    }
    return indexes[event] - 1;
}

uint32_t dictionary_number_symbol(struct dictionary *dictionary, uint32_t symbol)
{
    if (!ARRAY_EXTEND_TO(&dictionary->symbol_numbers, (size_t)symbol + 1))
        return out_of_memory(dictionary);
    /* The functions that it is inlined into get their numbers first, as they did in the catalog. */
    uint32_t *numbers = dictionary->symbol_numbers.items;
    for (uint32_t inner = symbol; inner && !numbers[inner];
         inner = catalog_symbol(dictionary->catalog, inner)->outer) {
        if (!ARRAY_PUSH(&dictionary->path, inner))
            return out_of_memory(dictionary);
    }
    while (dictionary->path.count) {
        uint32_t outermost = dictionary->path.items[--dictionary->path.count];
        if (!ARRAY_PUSH(&dictionary->symbols, outermost))
            return out_of_memory(dictionary);
        numbers[outermost] = (uint32_t)dictionary->symbols.count;
    }
    return numbers[symbol];
}

static void put_string(struct buffer *out, const struct catalog *catalog, uint32_t string)
{
    buffer_put_blob(out, catalog_bytes(catalog, string));
}

static void describe_event(const struct catalog *catalog, const struct event *event,
                           struct buffer *out)
{
    struct buffer fields = {0};
    put_string(&fields, catalog, event->name);
    put_string(&fields, catalog, event->unit);
    buffer_put_varint(&fields, event->flags);
    buffer_put_varint(&fields, event->period);
    buffer_put_varint(&fields, event->frequency);
    buffer_put_varint(&fields, event->register_mask);
    buffer_put_double(&fields, event_factor(event));
    put_string(&fields, catalog, event->source);
    uint64_t each =
        event->weighing.has_samples ? event_sample_weight(event) : event->weighing.stated;
    each = event_factor(event) > 1 ? each : 0;
    if (each || event->decimals)
        buffer_put_varint(&fields, each);
    if (event->decimals)
        buffer_put_varint(&fields, event->decimals);
    buffer_put_blob(out, buffer_bytes(&fields));
    out->failed |= fields.failed;
    buffer_release(&fields);
}

static void describe_run(const struct catalog *catalog, const struct run *run, struct buffer *out)
{
    buffer_put_u64(out, run->id);
    put_string(out, catalog, run->format);
    buffer_put_u8(out, run->order == ORDER_BIG);
    buffer_put_varint(out, run->events.count);
    ARRAY_EACH(event, &run->events)
        describe_event(catalog, catalog_event(catalog, *event), out);
    buffer_put_varint(out, run->properties.count);
    ARRAY_EACH(property, &run->properties) {
        put_string(out, catalog, property->key);
        put_string(out, catalog, property->value);
    }
}

static unsigned needs_of(const struct catalog *catalog, const struct run *run)
{
    unsigned needs = words_equal(catalog_bytes(catalog, run->format), FIREFOX_FORMAT)
                         ? NEEDS_RELATIVE_OFFSETS
                         : 0;
    ARRAY_EACH(number, &run->events) {
        const struct event *event = catalog_event(catalog, *number);
        needs |= (event->flags & EVENT_TIMELINE ? NEEDS_TIMELINES : 0U) |
                 (event->flags & EVENT_SIGNED || event->decimals ? NEEDS_SIGNS_AND_DECIMALS : 0U);
    }
    return needs;
}

static void state_runs(struct dictionary *dictionary, bool only_changed, struct columns *columns)
{
    struct buffer *out = &columns->of[COLUMN_RUNS];
    unsigned needs = 0;
    struct buffer *description = &dictionary->scratch;
    for (size_t i = 0; i < dictionary->runs.count; i++) {
        struct stated_run *stated = &dictionary->runs.items[i];
        description->length = 0;
        describe_run(dictionary->catalog, catalog_run(dictionary->catalog, stated->run),
                     description);
        uint64_t digest = hash_bytes(0, buffer_bytes(description));
        if (only_changed && digest == stated->digest)
            continue;
        stated->digest = digest;
        needs |= needs_of(dictionary->catalog, catalog_run(dictionary->catalog, stated->run));
        buffer_put_varint(out, i + 1);
        buffer_put_blob(out, buffer_bytes(description));
    }
    if (needs)
        buffer_put_varint(&columns->of[COLUMN_NEEDS], needs);
    out->failed |= description->failed;
    dictionary->may_have_new_runs = false;
}

void dictionary_state_runs(struct dictionary *dictionary, struct columns *columns)
{
    state_runs(dictionary, false, columns);
}

static bool has_details(const struct symbol *symbol)
{
    return symbol->system_name || symbol->start_line || symbol->column || symbol->flags;
}

static void state_symbol_details(const struct dictionary *dictionary, size_t first,
                                 struct buffer *out)
{
    const struct catalog *catalog = dictionary->catalog;
    size_t end = dictionary->symbols.count;
    while (end > first && !has_details(catalog_symbol(catalog, dictionary->symbols.items[end - 1])))
        end--;
    for (size_t i = first; i < end; i++) {
        const struct symbol *symbol = catalog_symbol(catalog, dictionary->symbols.items[i]);
        bool has_one_name = symbol->system_name == symbol->name;
        buffer_put_varint(out, (uint64_t)symbol->flags << 1 | has_one_name);
        buffer_put_varint(out, symbol->start_line);
        buffer_put_varint(out, symbol->column);
        if (!has_one_name)
            put_string(out, catalog, symbol->system_name);
    }
}

void dictionary_state_symbols(struct dictionary *dictionary, size_t first, struct columns *columns)
{
    const struct catalog *catalog = dictionary->catalog;
    struct buffer *fields = &columns->of[COLUMN_SYMBOLS];
    struct buffer *names = &columns->of[COLUMN_SYMBOL_NAMES];
    dictionary->stated_symbols = dictionary->symbols.count;
    if (first == dictionary->symbols.count)
        return;
    buffer_put_varint(fields, first);
    state_symbol_details(dictionary, first, &columns->of[COLUMN_SYMBOL_DETAILS]);
    for (size_t i = first; i < dictionary->symbols.count; i++) {
        const struct symbol *symbol = catalog_symbol(catalog, dictionary->symbols.items[i]);
        bool has_source = symbol->file || symbol->line || symbol->outer;
        struct bytes name = catalog_bytes(catalog, symbol->name);
        buffer_put_varint(fields, name.length << 1 | has_source);
        buffer_put(names, name);
        put_optional(fields, symbol->start);
        if (!has_source)
            continue;
        put_string(names, catalog, symbol->file);
        buffer_put_varint(fields, symbol->line);
        buffer_put_varint(fields, dictionary->symbol_numbers.items[symbol->outer]);
    }
}

void dictionary_state_news(struct dictionary *dictionary, struct columns *columns,
                           bool starts_segment)
{
    if (starts_segment || dictionary->may_have_new_runs)
        state_runs(dictionary, !starts_segment, columns);
    dictionary_state_symbols(dictionary, dictionary->stated_symbols, columns);
}
