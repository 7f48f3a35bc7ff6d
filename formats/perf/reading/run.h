/* Keeps a run in the catalog in step with a perf header, which a pipe delivers piece by piece. */
#ifndef FORMATS_PERF_READING_RUN_H
#define FORMATS_PERF_READING_RUN_H

#include "formats/perf/structure/header.h"
#include "formats/perf/structure/record.h"

struct perf_run {
    tbt_session *session;
    const char *input_name;
    struct perf_header header;
    uint32_t number; /* in the catalog */
    bool is_stale;   /* the header has changed since the run was announced */
    bool has_own_id; /* from the file, or from its first sample */
    bool has_aux_trace;
    struct map build_ids;       /* from a path's string to a build id's */
    uint32_t indexed_build_ids; /* the feature that this map was made from */
    struct map unidentified;    /* the paths that were mapped while they had no build id */
    uint64_t id_index_digest;   /* see rotation.h */
    struct map sources;         /* those of the first `listed_events` events */
    size_t listed_events;
    struct buffer late_ids; /* see simpleperf.h */
};

void perf_run_release(struct perf_run *run);

/* Takes in what a record says about the run. True if that was all it had to say. */
bool perf_run_absorb(struct perf_run *run, const struct perf_record *record);

/* Brings the catalog up to date, and announces the run, if it is stale. */
void perf_run_publish(struct perf_run *run, tbt_batch *batch);

/* The build id that the header gives for a path; 0 if none. */
uint32_t perf_run_build_id(struct perf_run *run, uint32_t path);

#endif
