/* Turns a sample record into a row, but for its stack: see stacks.h. */
#ifndef FORMATS_PERF_READING_SAMPLE_DECODE_H
#define FORMATS_PERF_READING_SAMPLE_DECODE_H

#include "formats/perf/structure/sample.h"

/* Zero it before first use. */
struct sample_decoder {
    struct map counters;
    struct map since_gap; /* the counters that have had a sample since the last gap */
    bool has_gap;
};

void sample_decode(struct sample_decoder *decoder, const struct perf_layout *layout,
                   const struct perf_record *record, tbt_batch *batch);
/* Says that samples may have been lost here, whose counts the next ones must not inherit. */
void sample_decoder_skip(struct sample_decoder *decoder);
void sample_decoder_release(struct sample_decoder *decoder);

#endif
