/* Gathers batches into chunks and segments, and has other threads compress them.
 *
 * Every decision is taken before compression, so the bytes do not depend on the threads. */
#include "formats/tb/writer.h"

#include "formats/tb/container/framer.h"
#include "formats/tb/content/data.h"
#include "libtrace/base/workers.h"
#include "libtrace/model/copier.h"

enum {
    /* A segment ends with enough of both, or with too much of either. Sizes are before compression.
     */
    SEGMENT_CHUNKS = 64,
    SEGMENT_SIZE = MIB,
    MOST_SEGMENT_CHUNKS = 1024,
    LARGEST_SEGMENT = 32 * MIB,
};

struct packing_job {
    struct chunk_header header;
    enum codec codec;
    struct columns columns;
    struct buffer payload;
};

struct tb_writer {
    tbt_writer base;
    enum codec codec;
    tbt_batch *gathered;
    struct copier copier;
    struct dictionary dictionary;
    struct data_coder coder;
    struct index_builder index;
    struct framer framer;

    struct workers *workers;
    struct packing_job jobs[MOST_JOBS];
    size_t job_count; /* how many of them are used, in turn */
    size_t submitted;

    size_t segment_chunks;
    size_t segment_size;
    struct time_range segment_time;
};

static void pack(void *argument)
{
    struct packing_job *job = argument;
    job->payload.length = 0;
    columns_pack(&job->columns, job->codec, job->header.kind == CHUNK_RESTATEMENT ? SPOT_SIZE : 0,
                 &job->payload);
}

static tbt_status collect_down_to(struct tb_writer *tb, size_t left)
{
    while (workers_uncollected(tb->workers) > left) {
        const struct packing_job *job = workers_collect(tb->workers);
        if (job->payload.failed)
            return session_out_of_memory(tb->base.session);
        TRY(framer_put(&tb->framer, job->header, buffer_bytes(&job->payload)));
    }
    return TBT_OK;
}

static tbt_status prepare_job(struct tb_writer *tb, enum chunk_kind kind, unsigned flags,
                              struct packing_job **job)
{
    TRY(collect_down_to(tb, tb->job_count - 1));
    *job = &tb->jobs[tb->submitted % tb->job_count];
    (*job)->header = (struct chunk_header){
        .kind = (uint8_t)kind, .flags = (uint16_t)flags, .time = NO_TIME_RANGE};
    (*job)->codec = tb->codec;
    columns_clear(&(*job)->columns);
    return TBT_OK;
}

static tbt_status submit(struct tb_writer *tb, struct packing_job *job)
{
    TRY(session_check(tb->base.session));
    if (columns_size(&job->columns) > LIMIT_CHUNK_SIZE)
        return session_fail(tb->base.session, TBT_UNUSABLE,
                            "%s: a chunk would be over the limit of %d MiB", tb->base.output->name,
                            LIMIT_CHUNK_SIZE / MIB);
    tb->submitted++;
    workers_submit(tb->workers, job);
    return TBT_OK;
}

static tbt_status end_segment(struct tb_writer *tb, unsigned flags)
{
    struct packing_job *job;
    TRY(prepare_job(tb, CHUNK_RESTATEMENT, flags, &job));
    dictionary_state_runs(&tb->dictionary, &job->columns);
    dictionary_state_symbols(&tb->dictionary, 0, &job->columns);
    index_add_segment(&tb->index, &tb->dictionary, tb->segment_time);
    dictionary_begin_segment(&tb->dictionary);
    tb->segment_chunks = tb->segment_size = 0;
    tb->segment_time = NO_TIME_RANGE;
    return submit(tb, job);
}

static bool segment_is_full(const struct tb_writer *tb)
{
    return (tb->segment_chunks >= SEGMENT_CHUNKS && tb->segment_size >= SEGMENT_SIZE) ||
           tb->segment_chunks >= MOST_SEGMENT_CHUNKS || tb->segment_size >= LARGEST_SEGMENT ||
           tb->dictionary.symbols.count >= MOST_SEGMENT_SYMBOLS / 4;
}

static tbt_status put_data(struct tb_writer *tb, const tbt_batch *batch)
{
    if (segment_is_full(tb))
        TRY(end_segment(tb, 0));
    struct packing_job *job;
    TRY(prepare_job(tb, CHUNK_DATA, 0, &job));
    uint64_t samples_before = tb->index.tally.samples;
    if (batch_failed(batch) || !tally_add(&tb->index.tally, batch))
        return session_out_of_memory(tb->base.session);
    job->header.samples = tb->index.tally.samples - samples_before;
    job->header.time = tb->index.tally.batch_time;
    data_encode(&tb->coder, batch, &job->columns);
    tb->segment_size += columns_size(&job->columns);
    dictionary_state_news(&tb->dictionary, &job->columns, tb->segment_chunks++ == 0);
    time_range_include(&tb->segment_time, job->header.time.first);
    time_range_include(&tb->segment_time, job->header.time.last);
    return submit(tb, job);
}

static tbt_status put_gathered(struct tb_writer *tb)
{
    if (!batch_is_empty(tb->gathered) || batch_failed(tb->gathered))
        TRY(put_data(tb, tb->gathered));
    batch_clear(tb->gathered);
    return TBT_OK;
}

static bool makes_a_chunk(const tbt_batch *batch)
{
    return batch_is_full(batch) && batch->samples.count <= 2 * BATCH_SAMPLES &&
           batch->records.count <= 2 * BATCH_RECORDS && batch_size(batch) <= 4 * BATCH_BYTES;
}

static tbt_status gather(struct tb_writer *tb, const tbt_batch *batch)
{
    /* Rather than copy every batch for the sake of one leftover, let that be a short chunk. */
    if (makes_a_chunk(batch)) {
        TRY(put_gathered(tb));
        return put_data(tb, batch);
    }
    for (struct batch_place place = {0}; !batch_place_at_end(batch, place);) {
        copier_begin(&tb->copier, batch, tb->gathered);
        while (!batch_place_at_end(batch, place) && !batch_is_full(tb->gathered))
            copier_copy_next(&tb->copier, &place);
        if (batch_is_full(tb->gathered))
            TRY(put_gathered(tb));
    }
    return TBT_OK;
}

static tbt_status tb_write(tbt_writer *writer, const tbt_batch *batch)
{
    struct tb_writer *tb = (struct tb_writer *)writer;
    TRY(gather(tb, batch));
    if (!(batch->flags & BATCH_FLUSH))
        return TBT_OK;
    TRY(put_gathered(tb));
    return collect_down_to(tb, 0);
}

static tbt_status tb_finish(tbt_writer *writer)
{
    struct tb_writer *tb = (struct tb_writer *)writer;
    TRY(put_gathered(tb));
    TRY(end_segment(tb, CHUNK_CLOSING));
    TRY(collect_down_to(tb, 0));
    struct packing_job *job;
    TRY(prepare_job(tb, CHUNK_INDEX, CHUNK_CLOSING, &job));
    index_encode(&tb->index, &tb->dictionary, &tb->framer.places, &job->columns);
    TRY(submit(tb, job));
    return collect_down_to(tb, 0);
}

static tbt_status tb_start(tbt_writer *writer)
{
    struct tb_writer *tb = (struct tb_writer *)writer;
    const struct settings *settings = &writer->session->settings;
    tb->codec = settings->codec && strcmp(settings->codec, "zlib") == 0 ? CODEC_ZLIB : CODEC_ZSTD;
    tb->dictionary.catalog = writer->session->catalog;
    tb->coder.dictionary = &tb->dictionary;
    /* A run and its beginning have the same first chunk, and should still be different files. */
    tb->framer =
        (struct framer){.output = writer->output,
                        .id_seed = settings->selection.end ^ settings->selection.until.nanoseconds};
    tb->segment_time = NO_TIME_RANGE;
    tally_init(&tb->index.tally);
    tb->job_count = MIN(2 * (size_t)settings->threads - 1, (size_t)MOST_JOBS);
    tb->workers = workers_new(settings->threads - 1, pack);
    tb->gathered = tbt_batch_new(writer->session);
    return tb->workers && tb->gathered ? TBT_OK : session_out_of_memory(writer->session);
}

static void tb_release(tbt_writer *writer)
{
    struct tb_writer *tb = (struct tb_writer *)writer;
    workers_free(tb->workers);
    for (size_t i = 0; i < tb->job_count; i++) {
        columns_release(&tb->jobs[i].columns);
        buffer_release(&tb->jobs[i].payload);
    }
    tbt_batch_free(tb->gathered);
    copier_release(&tb->copier);
    data_coder_release(&tb->coder);
    dictionary_release(&tb->dictionary);
    index_builder_release(&tb->index);
    framer_release(&tb->framer);
}

const struct writer_ops tb_writer_ops = {
    .size = sizeof(struct tb_writer),
    .start = tb_start,
    .write = tb_write,
    .finish = tb_finish,
    .release = tb_release,
};
