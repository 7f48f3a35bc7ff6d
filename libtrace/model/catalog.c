/* The catalog of strings, modules, symbols, runs and events. */
#include "libtrace/model/catalog.h"

#include <inttypes.h>
#include <stdio.h>

bool catalog_init(struct catalog *catalog)
{
    *catalog = (struct catalog){0};
    return ARRAY_EXTEND_TO(&catalog->modules, 1) && ARRAY_EXTEND_TO(&catalog->symbols, 1) &&
           ARRAY_EXTEND_TO(&catalog->events, 1) && ARRAY_EXTEND_TO(&catalog->runs, 1);
}

void catalog_release(struct catalog *catalog)
{
    ARRAY_EACH(run, &catalog->runs) {
        ARRAY_RELEASE(&run->events);
        ARRAY_RELEASE(&run->properties);
    }
    ARRAY_RELEASE(&catalog->runs);
    ARRAY_RELEASE(&catalog->events);
    ARRAY_RELEASE(&catalog->symbols);
    ARRAY_RELEASE(&catalog->modules);
    table_release(&catalog->symbol_table);
    table_release(&catalog->module_table);
    strings_release(&catalog->strings);
}

static uint32_t out_of_memory(struct catalog *catalog)
{
    catalog->failed = true;
    return 0;
}

uint32_t catalog_intern(struct catalog *catalog, struct bytes bytes)
{
    uint32_t id = strings_intern(&catalog->strings, bytes);
    return catalog->strings.failed ? out_of_memory(catalog) : id;
}

uint32_t catalog_intern_text(struct catalog *catalog, const char *text)
{
    return catalog_intern(catalog, bytes_of_text(text));
}

const char *catalog_keep(struct catalog *catalog, struct bytes bytes)
{
    return catalog_text(catalog, catalog_intern(catalog, bytes));
}

const char *catalog_keep_text(struct catalog *catalog, const char *text)
{
    return catalog_text(catalog, catalog_intern_text(catalog, text));
}

uint32_t catalog_intern_module(struct catalog *catalog, struct module module)
{
    if (!module.path && !module.build_id)
        return 0;
    uint64_t hash = hash_pair(module.path, module.build_id);
    TABLE_EACH_MATCH(id, &catalog->module_table, hash) {
        const struct module *known = catalog_module(catalog, id);
        if (known->path == module.path && known->build_id == module.build_id)
            return id;
    }
    uint32_t id = (uint32_t)catalog->modules.count;
    if (!ARRAY_PUSH(&catalog->modules, module) || !table_insert(&catalog->module_table, hash, id))
        return out_of_memory(catalog);
    return id;
}

_Static_assert(sizeof(struct symbol) == sizeof(uint64_t) + 8 * sizeof(uint32_t),
               "symbols are compared as bytes, so they must have no padding");

uint32_t catalog_intern_symbol(struct catalog *catalog, struct symbol symbol)
{
    uint64_t hash = hash_pair(
        hash_pair((uint64_t)(symbol.column ^ symbol.system_name) << 32 | symbol.name, symbol.start),
        (uint64_t)symbol.outer << 32 | (symbol.line ^ symbol.file << 16));
    TABLE_EACH_MATCH(id, &catalog->symbol_table, hash) {
        if (memcmp(catalog_symbol(catalog, id), &symbol, sizeof symbol) == 0)
            return id;
    }
    uint32_t id = (uint32_t)catalog->symbols.count;
    if (!ARRAY_PUSH(&catalog->symbols, symbol) || !table_insert(&catalog->symbol_table, hash, id))
        return out_of_memory(catalog);
    return id;
}

uint32_t catalog_add_run(struct catalog *catalog, const char *format)
{
    struct run run = {.format = catalog_intern_text(catalog, format)};
    if (!ARRAY_PUSH(&catalog->runs, run))
        return out_of_memory(catalog);
    return (uint32_t)catalog->runs.count - 1;
}

uint32_t catalog_add_event(struct catalog *catalog, struct event event)
{
    uint32_t id = (uint32_t)catalog->events.count;
    if (!ARRAY_PUSH(&catalog->events, event) ||
        !ARRAY_PUSH(&catalog_run(catalog, event.run)->events, id))
        return out_of_memory(catalog);
    return id;
}

static struct property *find_property(const struct catalog *catalog, uint32_t run, const char *key)
{
    uint32_t wanted = strings_find(&catalog->strings, bytes_of_text(key));
    ARRAY_EACH(property, &catalog_run(catalog, run)->properties) {
        if (property->key == wanted)
            return property;
    }
    return NULL;
}

void run_set(struct catalog *catalog, uint32_t run, const char *key, struct bytes value)
{
    struct property property = {catalog_intern_text(catalog, key), catalog_intern(catalog, value)};
    struct property *known = find_property(catalog, run, key);
    if (known)
        *known = property;
    else if (property.value && !ARRAY_PUSH(&catalog_run(catalog, run)->properties, property))
        out_of_memory(catalog);
}

void run_set_number(struct catalog *catalog, uint32_t run, const char *key, uint64_t value)
{
    char digits[sizeof "18446744073709551615"];
    (void)snprintf(digits, sizeof digits, "%" PRIu64, value);
    run_set(catalog, run, key, bytes_of_text(digits));
}

struct bytes run_bytes(const struct catalog *catalog, uint32_t run, const char *key)
{
    const struct property *property = find_property(catalog, run, key);
    return catalog_bytes(catalog, property ? property->value : 0);
}

const char *run_text(const struct catalog *catalog, uint32_t run, const char *key)
{
    return (const char *)run_bytes(catalog, run, key).data;
}

uint64_t run_number(const struct catalog *catalog, uint32_t run, const char *key)
{
    char *end;
    uint64_t value = strtoull(run_text(catalog, run, key), &end, 10);
    return *end ? 0 : value;
}

uint64_t run_recorded_by(const struct catalog *catalog, uint32_t run)
{
    uint64_t stated = run_number(catalog, run, PROPERTY_RECORDED_BY);
    return stated ? stated : catalog_run(catalog, run)->input_date;
}

void event_set_earlier_factor(struct event *event, double factor)
{
    static const double largest = 1e18;
    event->earlier_factor = factor > 1 && factor < largest ? factor : 0;
}

double event_factor(const struct event *event)
{
    return MAX(event->earlier_factor, 1.0) * MAX(event->factor, 1.0);
}

uint64_t event_period(const struct event *event)
{
    double factor = event_factor(event);
    if (factor == 1.0)
        return event->period;
    double period = (double)event->period * factor + 0.5;
    return period < (double)INT64_MAX ? (uint64_t)period : (uint64_t)INT64_MAX;
}
