/* Checks the features, also those that tbtool only carries along. perf parses them all, and gives
 * up on a file for one that it cannot. */
#ifndef FORMATS_PERF_STRUCTURE_SHAPES_H
#define FORMATS_PERF_STRUCTURE_SHAPES_H

#include "formats/perf/structure/features.h"

enum feature_check {
    FEATURE_MALFORMED,
    FEATURE_OPAQUE, /* nothing is known to check it by */
    FEATURE_WELL_FORMED,
};

enum feature_check feature_check(unsigned feature, struct bytes content, enum byte_order order);

/* Whether a feature suits the events, and the features that it depends on. */
bool feature_agrees(unsigned feature, struct bytes content, const struct feature_set *features,
                    const struct catalog *catalog, const struct perf_layout *layout);

/* Removes the features that do not agree. True if there were any. */
bool features_reconcile(struct feature_set *features, const struct catalog *catalog,
                        const struct perf_layout *layout);

#endif
