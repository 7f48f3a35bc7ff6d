/* Turns a pprof profile's sample types into events. */
#include <stdio.h>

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

/* Takes the writer's mark of decimals off the end of a unit, and gives their number. */
static uint32_t take_decimals(struct bytes *unit)
{
    for (uint32_t decimals = 1; decimals <= MOST_DECIMALS; decimals++) {
        char mark[sizeof PPROF_SCALE "4294967295"];
        (void)snprintf(mark, sizeof mark, PPROF_SCALE "%u", (unsigned)decimals);
        if (bytes_end_with(*unit, mark)) {
            unit->length -= strlen(mark);
            return decimals;
        }
    }
    return 0;
}

/* Events of one name would be added up, so a type whose name is among `names` gets its number. */
static void add_column(struct pprof_reader *pprof, size_t type, size_t count_type,
                       struct map *names)
{
    struct catalog *catalog = pprof->base.session->catalog;
    struct wire_numbers numbers = wire_numbers_of(pprof->index.types.items[type]);
    struct bytes unit = text_of(pprof, type, TYPE_UNIT);
    struct event event = {.run = pprof->run, .name = pprof_string(pprof, numbers.of[TYPE_NAME])};
    event.decimals = take_decimals(&unit);
    event.unit = words_equal(unit, "count") ? 0 : catalog_intern(catalog, unit);
    if (event.name && is_period_type(pprof, numbers))
        event.period = pprof->index.numbers.of[PROFILE_PERIOD];
    if (!event.name || map_get(names, event.name, 0)) {
        pprof->scratch.length = 0;
        buffer_printf(&pprof->scratch, "%s-%zu",
                      event.name ? catalog_text(catalog, event.name) : "value", type + 1);
        event.flags = event.name ? 0 : EVENT_NAME_GUESSED;
        event.name = catalog_intern(catalog, buffer_bytes(&pprof->scratch));
    }
    struct pprof_column column = {
        .event = catalog_add_event(catalog, event),
        .weight = type,
        .count = count_type,
        .sample_time = bytes_end_with(unit, "seconds") ? event.period : 0,
    };
    pprof->failed |= pprof->scratch.failed || !ARRAY_PUSH(&pprof->columns, column) ||
                     !map_set(names, event.name, 0, 1);
}

/* pprof shows the last type unless the profile names another. Where only one type counts samples,
 * it counts those of the whole profile, which are the default type's rows. */
static void choose_default(struct pprof_reader *pprof)
{
    const struct catalog *catalog = pprof->base.session->catalog;
    uint32_t name = pprof_string(pprof, pprof->index.numbers.of[PROFILE_DEFAULT_SAMPLE_TYPE]);
    struct pprof_column *chosen = ARRAY_LAST(&pprof->columns);
    struct pprof_column *counted = chosen;
    size_t counted_columns = 0;
    ARRAY_EACH(column, &pprof->columns) {
        if (catalog_event(catalog, column->event)->name == name)
            chosen = column;
        if (column->count != SIZE_MAX) {
            counted = column;
            counted_columns++;
        }
    }
    pprof->default_column = (size_t)(chosen - pprof->columns.items);
    if (counted_columns == 1 && counted != chosen) {
        chosen->count = counted->count;
        counted->count = SIZE_MAX;
    }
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
    struct map names = {0};
    for (size_t type = 0; type < index->types.count; type++) {
        size_t count_type = counts_samples(pprof, type) ? type : SIZE_MAX;
        if (count_type == type && type + 1 < index->types.count)
            type++;
        add_column(pprof, type, count_type, &names);
    }
    map_release(&names);
    if (pprof->columns.count)
        choose_default(pprof);
}
