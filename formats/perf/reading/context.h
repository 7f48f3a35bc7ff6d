/* Turns the records that are not samples into the model's. Each keeps its bytes. */
#ifndef FORMATS_PERF_READING_CONTEXT_H
#define FORMATS_PERF_READING_CONTEXT_H

#include "formats/perf/reading/run.h"

/* Zeroed at the start of a recording. */
struct context_decoder {
    uint64_t latest_time; /* of all records so far; the caller adds the samples' */
    uint64_t round_time;  /* the same, at the previous FINISHED_ROUND */
    uint64_t watermark;
    bool ignores_rounds;
    uint64_t lost_as_it_happened;
    uint64_t lost_in_summaries;
};

void context_decode(struct context_decoder *decoder, struct perf_run *run,
                    const struct perf_record *source, tbt_batch *batch);

#endif
