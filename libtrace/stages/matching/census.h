/* Weighs names, so that a message can say which there are when the wanted one is not among them. */
#ifndef LIBTRACE_STAGES_MATCHING_CENSUS_H
#define LIBTRACE_STAGES_MATCHING_CENSUS_H

#include "libtrace/model/catalog.h"

/* A zeroed one is empty. Running out of memory marks the catalog. */
struct name_census {
    ARRAY(uint64_t) weights; /* by string; above 0 for all that were added */
};

/* The name 0 is not counted. */
void census_add(struct name_census *census, struct catalog *catalog, uint32_t name,
                uint64_t weight);

/* The heaviest few, separated by commas, or "". It lives as long as the catalog. */
const char *census_list(const struct name_census *census, struct catalog *catalog);

void census_release(struct name_census *census);

#endif
