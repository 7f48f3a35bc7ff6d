/* What a run says of its modules apart from their mappings: a build id that came after them, and
 * the symbols that the recorder put into the recording. Each is a property whose key ends in the
 * path. */
#ifndef LIBTRACE_MODEL_MODULE_FACTS_H
#define LIBTRACE_MODEL_MODULE_FACTS_H

#include "libtrace/model/catalog.h"
#include "libtrace/model/items.h"

enum module_fact {
    FACT_BUILD_ID,
    /* Lines of a function's start and size, in hexadecimal, and its name. The starts are: */
    FACT_SYMBOLS_BY_OFFSET,  /* offsets in the file */
    FACT_SYMBOLS_BY_ADDRESS, /* addresses */
    FACT_SYMBOLS_IN_MAPPING, /* distances from the mapping's start */
};

void module_fact_set(struct catalog *catalog, uint32_t run, enum module_fact fact,
                     struct bytes path, struct bytes value);

/* A string; 0 if the mapping's run does not say. */
uint32_t module_fact(const struct catalog *catalog, const struct mapping *mapping,
                     enum module_fact fact);

/* Whether the run says anything of any module, which few do. */
bool run_has_module_facts(const struct catalog *catalog, uint32_t run);

/* A string: that of the mapping's module, or else the one that came later. */
uint32_t mapping_build_id(const struct catalog *catalog, const struct mapping *mapping);

#endif
