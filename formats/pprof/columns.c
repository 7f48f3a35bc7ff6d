/* Turns a pprof profile's sample types into events. */
#include "formats/pprof/reader.h"
#include "libtrace/base/words.h"

enum {
    IDENTIFYING_SIZE = 64 * KIB
};

static struct bytes text_of(struct pprof_reader *pprof, size_t type, unsigned field)
{
    uint64_t number = wire_numbers_of(pprof->index.types.items[type]).of[field];
    return catalog_bytes(pprof->base.session->catalog, pprof_string(pprof, number));
}

/* Where the names are lost, two types are taken for those of a CPU profile. */
static bool counts_samples(struct pprof_reader *pprof, size_t type)
{
    struct bytes name = text_of(pprof, type, TYPE_NAME);
    if (name.length == 0)
        return pprof->index.types.count == 2 && type == 0;
    return words_equal(name, PPROF_SAMPLES) || bytes_end_with(name, "_" PPROF_SAMPLES) ||
           bytes_end_with(name, "_sample");
}

static bool is_period_type(struct pprof_reader *pprof, struct wire_numbers type)
{
    struct wire_numbers period = wire_numbers_of(pprof->index.period_type);
    return pprof_string(pprof, period.of[TYPE_NAME]) == pprof_string(pprof, type.of[TYPE_NAME]) &&
           pprof_string(pprof, period.of[TYPE_UNIT]) == pprof_string(pprof, type.of[TYPE_UNIT]);
}

static void add_column(struct pprof_reader *pprof, size_t type, size_t count_type)
{
    struct catalog *catalog = pprof->base.session->catalog;
    struct wire_numbers numbers = wire_numbers_of(pprof->index.types.items[type]);
    struct bytes unit = text_of(pprof, type, TYPE_UNIT);
    struct event event = {
        .run = pprof->run,
        .name = pprof_string(pprof, numbers.of[TYPE_NAME]),
        .unit = words_equal(unit, "count") ? 0 : catalog_intern(catalog, unit),
    };
    if (event.name && is_period_type(pprof, numbers))
        event.period = pprof->index.numbers.of[PROFILE_PERIOD];
    if (!event.name) {
        pprof->scratch.length = 0;
        buffer_printf(&pprof->scratch, "value-%zu", type + 1);
        event.name = catalog_intern(catalog, buffer_bytes(&pprof->scratch));
        event.flags = EVENT_NAME_GUESSED;
    }
    struct pprof_column column = {
        .event = catalog_add_event(catalog, event),
        .weight = type,
        .count = count_type,
        .sample_time = bytes_end_with(unit, "seconds") ? event.period : 0,
    };
    pprof->failed |= pprof->scratch.failed || !ARRAY_PUSH(&pprof->columns, column);
}

/* pprof shows the last type unless the profile names another. */
static void put_default_first(struct pprof_reader *pprof)
{
    const struct catalog *catalog = pprof->base.session->catalog;
    uint32_t name = pprof_string(pprof, pprof->index.numbers.of[PROFILE_DEFAULT_SAMPLE_TYPE]);
    struct pprof_column *chosen = ARRAY_LAST(&pprof->columns);
    ARRAY_EACH(column, &pprof->columns) {
        if (catalog_event(catalog, column->event)->name == name)
            chosen = column;
    }
    struct pprof_column first = *chosen;
    memmove(pprof->columns.items + 1, pprof->columns.items,
            (size_t)(chosen - pprof->columns.items) * sizeof first);
    pprof->columns.items[0] = first;
}

void pprof_describe_run(struct pprof_reader *pprof)
{
    struct catalog *catalog = pprof->base.session->catalog;
    const struct pprof_index *index = &pprof->index;
    pprof->run = catalog_add_run(catalog, pprof_format.name);
    if (!pprof->run)
        return;
    catalog_run(catalog, pprof->run)->id = hash_bytes(0, bytes_head(index->all, IDENTIFYING_SIZE));
    uint64_t start = index->numbers.of[PROFILE_TIME];
    if (start) {
        run_set_number(catalog, pprof->run, PROPERTY_WALL_START, start);
        run_set_number(catalog, pprof->run, PROPERTY_WALL_END,
                       start + index->numbers.of[PROFILE_DURATION]);
    } else if (index->numbers.of[PROFILE_DURATION]) {
        run_set_number(catalog, pprof->run, PROPERTY_DURATION, index->numbers.of[PROFILE_DURATION]);
    }
    for (size_t type = 0; type < index->types.count; type++) {
        size_t count_type = counts_samples(pprof, type) ? type : SIZE_MAX;
        if (count_type == type && type + 1 < index->types.count)
            type++;
        add_column(pprof, type, count_type);
    }
    if (pprof->columns.count)
        put_default_first(pprof);
}
