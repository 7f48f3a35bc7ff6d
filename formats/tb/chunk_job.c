/* The part of reading a chunk that any thread can do. */
#include "formats/tb/chunk_job.h"

void chunk_job_release(struct chunk_job *job)
{
    tbt_batch_free(job->batch);
    buffer_release(&job->payload);
    row_decoder_release(&job->rows);
    columns_release(&job->columns);
}

static bool has_columns(const struct chunk_header *header)
{
    return header->kind == CHUNK_DATA || header->kind == CHUNK_RESTATEMENT ||
           header->kind == CHUNK_INDEX;
}

void chunk_job_fill(struct chunk_job *job, const struct delivery *delivery)
{
    const struct chunk *chunk = delivery->chunk;
    job->has_chunk = chunk != NULL;
    if (!chunk)
        return;
    job->starts_member = delivery->starts_member;
    job->follows_loss = delivery->follows_loss;
    job->header = chunk->header;
    job->input_offset = chunk->input ? chunk->input_offset : ABSENT;
    job->payload.length = 0;
    if (has_columns(&chunk->header))
        chunk_copy_payload(buffer_bytes(&chunk->bytes), &chunk->header, &job->payload);
}

static enum decoding unpack(struct chunk_job *job)
{
    const struct chunk_header *header = &job->header;
    if (header->kind == 0 || header->kind > CHUNK_FOOTER) {
        job->columns.has_unknown = true;
        if (!(header->flags & CHUNK_OPTIONAL))
            return DECODING_TOO_NEW;
    }
    return job->payload.failed ? DECODING_OUT_OF_MEMORY
                               : columns_unpack(&job->columns, buffer_bytes(&job->payload));
}

void chunk_job_do(struct chunk_job *job)
{
    if (!job->has_chunk)
        return;
    job->decoding = unpack(job);
    job->has_good_rows =
        job->decoding == DECODING_DONE &&
        (job->header.kind != CHUNK_DATA ||
         row_decoder_decode(&job->rows, &job->columns, job->batch)) &&
        (!has_columns(&job->header) || batch_sample_count(job->batch) == job->header.samples);
}
