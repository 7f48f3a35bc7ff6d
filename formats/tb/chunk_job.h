/* A chunk on its way to a batch. Inflating its columns and decoding its rows is most of the work of
 * reading, and needs nothing but the chunk, so another thread can do it. */
#ifndef FORMATS_TB_CHUNK_JOB_H
#define FORMATS_TB_CHUNK_JOB_H

#include "formats/tb/container/sequencer.h"
#include "formats/tb/content/row_decoder.h"

/* Zero it before first use. It can serve one chunk after another. */
struct chunk_job {
    tbt_batch *batch;
    bool has_chunk;
    bool starts_member;
    bool follows_loss;
    struct chunk_header header;
    uint64_t input_offset; /* ABSENT for a chunk that was rebuilt */
    struct buffer payload;
    struct row_decoder rows;

    /* The results. */
    enum decoding decoding; /* of the columns, which are empty for a kind that has none */
    struct columns columns;
    bool has_good_rows;
};

void chunk_job_release(struct chunk_job *job);

/* Copies what the sequencer has delivered, which may be no chunk. */
void chunk_job_fill(struct chunk_job *job, const struct delivery *delivery);
void chunk_job_do(struct chunk_job *job);

#endif
