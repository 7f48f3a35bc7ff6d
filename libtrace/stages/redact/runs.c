/* What stays of runs and events. */
#include "libtrace/base/words.h"
#include "libtrace/model/trace_source.h"
#include "libtrace/stages/redact/redactor.h"

#define REDACTED_FORMAT "redacted"
#define PROPERTY_IS_REDACTED "redacted"
#define PROPERTY_FIRST_FORMAT "redacted_from"

enum {
    KEPT_EVENT_FLAGS = EVENT_TRACE | EVENT_NAME_GUESSED | EVENT_TIMELINE | EVENT_SIGNED,
    IS_NUMBER = TEXT_KIND_COUNT,
};

static const struct {
    const char *key;
    unsigned kind;
} kept_properties[] = {
    {PROPERTY_ARCHITECTURE, TEXT_MACHINE},
    {PROPERTY_CLOCK, TEXT_MACHINE},
    {PROPERTY_CPU_COUNT, IS_NUMBER},
    {PROPERTY_CPU_HZ, IS_NUMBER},
    {PROPERTY_WALL_START, IS_NUMBER},
    {PROPERTY_WALL_END, IS_NUMBER},
    {PROPERTY_WALL_OFFSET, IS_NUMBER},
    {PROPERTY_TIME_BIAS, IS_NUMBER},
    {PROPERTY_DURATION, IS_NUMBER},
    {PROPERTY_IS_REDACTED, IS_NUMBER},
    {PROPERTY_FIRST_FORMAT, TEXT_MACHINE},
    {"pprof.default_type", TEXT_EVENT},
    {PROPERTY_SAMPLED_EACH "jdk.ExecutionSample", IS_NUMBER},
};

static void copy_property(struct redactor *redactor, struct property property, uint32_t to)
{
    struct catalog *catalog = redactor->catalog;
    struct bytes key = catalog_bytes(catalog, property.key);
    struct bytes value = catalog_bytes(catalog, property.value);
    for (size_t i = 0; i < COUNT_OF(kept_properties); i++) {
        unsigned kind = kept_properties[i].kind;
        uint64_t number;
        if (!words_equal(key, kept_properties[i].key) ||
            (kind == IS_NUMBER && !word_as_decimal(value, &number)))
            continue;
        run_set(catalog, to, kept_properties[i].key,
                kind == IS_NUMBER ? value : redact_text(redactor, kind, value));
        return;
    }
    redactor_note(redactor,
                  words_equal(key, PROPERTY_COMMAND) ? REMOVED_COMMAND
                  : words_equal(key, PROPERTY_HOST)  ? REMOVED_HOST
                                                     : REMOVED_PROPERTIES,
                  value.length > 0);
}

uint32_t redact_run(struct redactor *redactor, uint32_t run)
{
    uint32_t made = (uint32_t)map_get(&redactor->runs, run, 0);
    if (made || !run)
        return made;
    struct catalog *catalog = redactor->catalog;
    /* Only the rows of a JSON trace get source bytes again. */
    made = catalog_add_run(catalog, run_is_of(catalog, run, TRACE_JSON_FORMAT) ? TRACE_JSON_FORMAT
                                                                               : REDACTED_FORMAT);
    catalog->failed |= !map_set(&redactor->runs, run, 0, made);
    if (!made)
        return 0;
    catalog_run(catalog, made)->id = redact_id(redactor, catalog_run(catalog, run)->id, ABSENT);
    run_set_number(catalog, made, PROPERTY_IS_REDACTED, 1);
    run_set(catalog, made, PROPERTY_FIRST_FORMAT,
            catalog_bytes(catalog, catalog_run(catalog, run)->format));
    return made;
}

uint32_t redact_description(struct redactor *redactor, uint32_t run)
{
    const struct catalog *catalog = redactor->catalog;
    uint32_t made = redact_run(redactor, run);
    for (size_t i = 0; made && i < catalog_run(catalog, run)->properties.count; i++)
        copy_property(redactor, catalog_run(catalog, run)->properties.items[i], made);
    for (size_t i = 0; made && i < catalog_run(catalog, run)->events.count; i++)
        redact_event(redactor, catalog_run(catalog, run)->events.items[i]);
    return made;
}

static struct event event_that_stays(struct redactor *redactor, uint32_t number)
{
    struct event event = *catalog_event(redactor->catalog, number);
    struct event made = {.flags = event.flags & KEPT_EVENT_FLAGS,
                         .period = event.period,
                         .frequency = event.frequency,
                         .earlier_factor = event.earlier_factor,
                         .factor = event.factor,
                         .decimals = event.decimals,
                         .weighing = event.weighing};
    made.run = redact_run(redactor, event.run);
    made.name = redact_string(redactor, TEXT_EVENT, event.name);
    made.unit = redact_string(redactor, TEXT_EVENT, event.unit);
    return made;
}

uint32_t redact_event(struct redactor *redactor, uint32_t event)
{
    uint32_t made = (uint32_t)map_get(&redactor->events, event, 0);
    if (made || !event)
        return made;
    made = catalog_add_event(redactor->catalog, event_that_stays(redactor, event));
    redactor->catalog->failed |= !made || !map_set(&redactor->events, event, 0, made);
    return made;
}

/* With more, it is quicker to look only at those that a batch has. */
enum {
    FEW_EVENTS = BATCH_SAMPLES
};

static void follow_event(struct redactor *redactor, uint32_t event)
{
    uint32_t number = (uint32_t)map_get(&redactor->events, event, 0);
    if (!number)
        return;
    struct event latest = event_that_stays(redactor, event);
    struct event *made = catalog_event(redactor->catalog, number);
    /* A later stage may be thinning it. */
    latest.factor = made->factor > 0 ? made->factor : latest.factor;
    *made = latest;
}

void redact_follow_events(struct redactor *redactor, const tbt_batch *batch)
{
    bool follows_all = !batch || redactor->events.entries.count <= FEW_EVENTS;
    for (size_t i = 0; !follows_all && i < batch->records.count; i++)
        follows_all = batch->records.items[i].kind == RECORD_RUN;
    if (follows_all) {
        ARRAY_EACH(entry, &redactor->events.entries)
            follow_event(redactor, (uint32_t)entry->first);
        return;
    }
    ARRAY_EACH(row, &batch->samples) {
        for (uint32_t i = 0; i <= row->counters.length; i++)
            follow_event(redactor, row_value(batch, row, i).event);
    }
}
