/* Checks the features that tbtool only carries along. perf parses them all, and gives up on a file
 * for one that it cannot. */
#ifndef FORMATS_PERF_SHAPES_H
#define FORMATS_PERF_SHAPES_H

#include "formats/perf/features.h"

/* The part of feature_check for these. */
enum feature_check feature_check_shape(unsigned feature, struct bytes content,
                                       enum byte_order order);

/* Whether a feature suits the events, and the features that it depends on. */
bool feature_agrees(unsigned feature, struct bytes content, const struct feature_set *features,
                    const struct catalog *catalog, const struct perf_layout *layout);

/* Removes the features that do not agree. True if there were any. */
bool features_reconcile(struct feature_set *features, const struct catalog *catalog,
                        const struct perf_layout *layout);

#endif
