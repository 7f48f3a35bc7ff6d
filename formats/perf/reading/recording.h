/* Reads the records of one recording into batches, and accounts for what is damaged among them. */
#ifndef FORMATS_PERF_READING_RECORDING_H
#define FORMATS_PERF_READING_RECORDING_H

#include "formats/perf/reading/context.h"
#include "formats/perf/reading/sample_decode.h"
#include "formats/perf/reading/stacks.h"
#include "formats/perf/repair/counters.h"
#include "formats/perf/repair/plausibility.h"
#include "formats/perf/repair/repeats.h"
#include "formats/perf/repair/walker.h"
#include "formats/perf/structure/inflater.h"

/* Records in a row that were left out for one reason, and have yet to be told of. */
struct omission {
    struct record loss;
    const char *detail; /* NULL if there are none */
};

struct recording {
    struct perf_run run;
    struct walker walker;
    struct inflater inflater;
    struct sample_decoder samples;
    struct context_decoder context;
    struct plausibility plausibility;
    struct repeats repeats;
    struct counter_order counters;
    struct omission omission;
    struct buffer mended;  /* the record at hand, if it had to be changed */
    struct stack_job *job; /* of the batch that is being filled */
    size_t last_rows;      /* of the previous batch */
    bool filled_bytes;     /* the last batch ended for want of room for more */
    uint64_t sample_count;
    uint64_t sample_bytes;
    bool has_counters;
    bool has_fallen_counter; /* in the last sample */
    bool has_compressed;
    bool has_skipped; /* compressed records, and has said so */
    bool has_given_rows;
    bool was_cut;
};

/* Reads the header at the input's offset. Release the recording whatever the result. */
TBT_MUST_CHECK tbt_status recording_begin(struct recording *recording, struct input *input,
                                          struct input *witness, tbt_batch *batch);
void recording_release(struct recording *recording);

/* Goes on with the bare records of one of directory mode's further files. */
void recording_continue_in(struct recording *recording, struct input *input);

/* Fills the job's batch. Gives WALK_RECORD when it is full, or else why it has stopped. */
enum walk recording_fill(struct recording *recording, struct stack_job *job);

#endif
