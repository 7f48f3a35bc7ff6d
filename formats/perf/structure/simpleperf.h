/* What Android's simpleperf adds to the format: names of tracepoints, ids that an event gets while
 * it is being recorded, and the symbols that the samples fall in. */
#ifndef FORMATS_PERF_STRUCTURE_SIMPLEPERF_H
#define FORMATS_PERF_STRUCTURE_SIMPLEPERF_H

#include "formats/perf/structure/features.h"

/* A run's late ids: the entries of all its TYPE_SIMPLEPERF_EVENT_IDS records so far. */
#define PROPERTY_LATE_IDS "perf.late_ids"

/* Empty unless FEATURE_SIMPLEPERF_META names the tracepoint. */
struct bytes simpleperf_tracepoint_name(struct bytes meta, const struct perf_attr *attr);

/* Makes the ids known, and appends the entries of those that were not to `added`. Lack of memory
 * marks that buffer. */
void simpleperf_learn_ids(struct perf_layout *layout, struct bytes entries, struct buffer *added);

/* Appends records that give these entries. */
void simpleperf_put_late_ids(struct bytes entries, struct buffer *out);

/* Makes the features' symbol tables facts of the run's modules. */
void simpleperf_store_symbols(const struct feature_set *features, struct catalog *catalog,
                              uint32_t run);

#endif
