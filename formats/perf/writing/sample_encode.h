/* Turns a row into a sample record. */
#ifndef FORMATS_PERF_WRITING_SAMPLE_ENCODE_H
#define FORMATS_PERF_WRITING_SAMPLE_ENCODE_H

#include "formats/perf/structure/sample.h"

/* Zero it before first use. */
struct sample_encoder {
    ARRAY(uint64_t) shifts;  /* to add to addresses, by the batch's mapping; may be shorter */
    ARRAY(uint64_t) entries; /* of a call chain */
    struct map counters;
    struct map joined_until; /* by id, the latest time of a counter that joins those of threads */
    bool is_out_of_order;    /* such a counter got an earlier sample, so perf would see it fall */
    uint32_t off_cpu_totals; /* written so far */
};

/* How the samples of one of the catalog's events are written. */
struct sample_route {
    struct perf_attr from; /* zeroed if the event is not from perf */
    const struct perf_event *to;
    const struct perf_layout *layout;    /* which `to` is in */
    const struct sample_route *siblings; /* all routes, by event */
    bool keeps_ids;
    bool keeps_chain;  /* as it was recorded, quirks and all */
    bool has_sleepers; /* its rows are those of off_cpu.h's sleepers */
};

/* False if the source bytes do not fit the route, or the record would be too large. */
bool sample_encode(struct sample_encoder *encoder, const struct sample_route *route,
                   const tbt_batch *batch, const struct sample *sample, struct buffer *out);
void sample_encoder_release(struct sample_encoder *encoder);

#endif
