/* Facts about modules, as properties of a run. */
#include "libtrace/model/module_facts.h"

#include <limits.h>
#include <stdio.h>

#include "libtrace/model/label.h"

#define PROPERTY_MODULE_FACTS "module"

/* A .tb has room for twice as many. */
enum {
    MOST_PROPERTIES = 32768
};

struct fact_key {
    char text[PATH_MAX + sizeof "module.symbols_by_address."];
};

static void make_key(struct fact_key *key, enum module_fact fact, struct bytes path)
{
    static const char *const names[] = {[FACT_BUILD_ID] = "build_id",
                                        [FACT_SYMBOLS_BY_OFFSET] = "symbols_by_offset",
                                        [FACT_SYMBOLS_BY_ADDRESS] = "symbols_by_address",
                                        [FACT_SYMBOLS_IN_MAPPING] = "symbols_in_mapping"};
    (void)snprintf(key->text, sizeof key->text, PROPERTY_MODULE_FACTS ".%s.%.*s", names[fact],
                   (int)MIN(path.length, (size_t)PATH_MAX), (const char *)path.data);
}

void module_fact_set(struct catalog *catalog, uint32_t run, enum module_fact fact,
                     struct bytes path, struct bytes value)
{
    if (path.length == 0 || catalog_run(catalog, run)->properties.count >= MOST_PROPERTIES)
        return;
    struct fact_key key;
    make_key(&key, fact, path);
    run_set_number(catalog, run, PROPERTY_MODULE_FACTS, 1);
    run_set(catalog, run, key.text, value);
}

bool run_has_module_facts(const struct catalog *catalog, uint32_t run)
{
    return run_bytes(catalog, run, PROPERTY_MODULE_FACTS).length > 0;
}

uint32_t module_fact(const struct catalog *catalog, const struct mapping *mapping,
                     enum module_fact fact)
{
    if (!run_has_module_facts(catalog, mapping->run))
        return 0;
    struct fact_key key;
    make_key(&key, fact, module_path(catalog, mapping->module));
    return strings_find(&catalog->strings, run_bytes(catalog, mapping->run, key.text));
}

uint32_t mapping_build_id(const struct catalog *catalog, const struct mapping *mapping)
{
    uint32_t own = catalog_module(catalog, mapping->module)->build_id;
    return own ? own : module_fact(catalog, mapping, FACT_BUILD_ID);
}
