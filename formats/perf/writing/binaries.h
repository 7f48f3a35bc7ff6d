/* Sees to it that a written perf.data does not vouch for binaries that it has no build ids for.
 *
 * Such a binary is doubted if it is newer than the recording, but the written file is newer still.
 * So where one has changed, the file keeps the recording's date. And where damage has cost the
 * build ids, they are taken again from the files that are demonstrably the recorded ones. */
#ifndef FORMATS_PERF_WRITING_BINARIES_H
#define FORMATS_PERF_WRITING_BINARIES_H

#include "formats/perf/writing/plan.h"

/* Set `plan`, and zero the rest. */
struct binary_watch {
    struct plan *plan;
    struct map seen;         /* by module and the recording's date */
    uint64_t recorded_by;    /* as PROPERTY_RECORDED_BY; 0 while nothing is in doubt */
    struct buffer build_ids; /* entries for FEATURE_BUILD_ID */
};

void binary_watch_release(struct binary_watch *watch);

/* Looks at the file of a mapping that is written. `source` is its perf record, if it has one. */
void binary_watch_notice(struct binary_watch *watch, const struct mapping *mapping,
                         struct bytes source);

#endif
