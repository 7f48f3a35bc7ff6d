/* Turns the call chains of a batch's samples into its stacks. That is half the work of reading, and
 * needs nothing but the batch, so another thread can do it while the next batch is read. */
#ifndef FORMATS_PERF_READING_STACKS_H
#define FORMATS_PERF_READING_STACKS_H

#include "formats/perf/structure/record.h"
#include "libtrace/model/batch.h"

struct raw_stack {
    uint64_t ip;
    uint64_t type; /* the event's sample type */
    uint32_t row;
    uint32_t chain_length; /* in bytes */
    uint32_t
        stand_in_length; /* of a second chain, which gives the stack in the first one's place */
    uint32_t after_cpu;
    uint16_t misc;
    uint16_t order;
};

/* Zero it before first use. It can serve one batch after another. */
struct stack_job {
    tbt_batch *batch;
    bool forgoes_stacks; /* see forgo_stacks in pipeline/reader.h */
    ARRAY(struct raw_stack) stacks;
    struct buffer chains;
    ARRAY(struct frame) frames;
    struct batch_index index;
};

void stack_job_release(struct stack_job *job);

/* Takes note of the sample that is the batch's last row. */
void stack_job_add(struct stack_job *job, const struct perf_record *record, enum byte_order order);

static inline bool stack_job_is_full(const struct stack_job *job)
{
    return job->chains.length >= 4 * BATCH_NODES * WORD;
}

/* Gives those rows their stacks, and puts their quirks before their source bytes. */
void stack_job_do(struct stack_job *job);

#endif
