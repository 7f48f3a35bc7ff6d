/* Decodes the sequencer's chunks into batches, and answers from the index where it can. */
#include "formats/tb/reader.h"

#include "formats/tb/chunk_job.h"
#include "libtrace/model/loss.h"
#include "libtrace/pipeline/read_ahead.h"

struct tb_reader {
    tbt_reader base;
    struct sequencer sequencer;
    struct dictionary dictionary;
    struct data_coder coder;
    struct read_ahead ahead;
    struct columns columns; /* of chunks that are read out of turn */
    struct buffer unmasked;
    uint64_t segment; /* whose symbols the dictionary holds */
    bool is_detached; /* some of the file's records were not read */
    bool has_read_member;
    struct segment_list index;
};

static enum decoding unpack(struct tb_reader *tb, const struct chunk *chunk)
{
    struct bytes payload =
        chunk_copy_payload(buffer_bytes(&chunk->bytes), &chunk->header, &tb->unmasked);
    return tb->unmasked.failed ? DECODING_OUT_OF_MEMORY : columns_unpack(&tb->columns, payload);
}

static tbt_status refuse(struct tb_reader *tb, enum decoding decoding)
{
    tbt_session *session = tb->base.session;
    if (decoding == DECODING_TOO_NEW)
        return session_fail(session, TBT_UNUSABLE,
                            "%s: it has parts that are too new for this tbtool; use a newer one",
                            tb->base.name);
    if (decoding == DECODING_OVER_LIMIT)
        return session_fail(session, TBT_UNUSABLE,
                            "%s: a chunk unpacks to more than the limit of %d MiB", tb->base.name,
                            LIMIT_CHUNK_SIZE / MIB);
    return decoding == DECODING_OUT_OF_MEMORY ? session_out_of_memory(session) : TBT_OK;
}

/* What the lost chunks stated stands again at the segment's end. Failing that, any later
 * restatement still has the runs. */
static tbt_status learn_ahead(struct tb_reader *tb)
{
    const struct chunk *first = NULL;
    ARRAY_EACH(chunk, &tb->sequencer.pool.chunks.of) {
        const struct chunk_header *header = &chunk->header;
        bool has_runs = header->kind == CHUNK_RESTATEMENT || header->kind == CHUNK_INDEX;
        if (has_runs && header->file_id == tb->dictionary.file_id &&
            header->segment >= tb->segment && (!first || header->sequence < first->header.sequence))
            first = chunk;
    }
    enum decoding decoding = first ? unpack(tb, first) : DECODING_MALFORMED;
    if (decoding == DECODING_DONE && dictionary_learn_runs(&tb->dictionary, &tb->columns) &&
        first->header.segment == tb->segment)
        dictionary_learn_symbols(&tb->dictionary, &tb->columns);
    return refuse(tb, decoding);
}

static void follow(struct tb_reader *tb, const struct chunk_job *job)
{
    /* A dictionary that was filled from the index is that of the first file. */
    if (job->starts_member && tb->has_read_member) {
        dictionary_release(&tb->dictionary);
        tb->is_detached = false;
    }
    if (job->header.segment != tb->segment)
        dictionary_begin_segment(&tb->dictionary);
    tb->has_read_member = true;
    tb->dictionary.file_id = job->header.file_id;
    tb->segment = job->header.segment;
    tb->is_detached |= job->follows_loss;
}

/* Later chunks need a chunk's runs and symbols even if its rows are malformed. */
static enum decoding complete(struct tb_reader *tb, struct chunk_job *job, tbt_batch *batch)
{
    if (job->decoding != DECODING_DONE)
        return job->decoding;
    bool is_good =
        dictionary_learn_runs(&tb->dictionary, &job->columns) &&
        dictionary_learn_symbols(&tb->dictionary, &job->columns) && job->has_good_rows &&
        (job->header.kind != CHUNK_DATA || data_decode(&tb->coder, &job->columns, batch));
    return is_good ? DECODING_DONE : DECODING_MALFORMED;
}

static tbt_status take_chunk(struct tb_reader *tb, struct chunk_job *job, tbt_batch *batch)
{
    follow(tb, job);
    if (job->follows_loss)
        TRY(learn_ahead(tb));
    size_t losses = batch->records.count;
    enum decoding decoding = complete(tb, job, batch);
    TRY(refuse(tb, decoding));
    if (decoding == DECODING_MALFORMED) {
        batch_clear(batch);
        batch->records.count = losses;
        struct record loss = loss_found(LOSS_CORRUPT, job->input_offset, chunk_size(&job->header));
        loss.loss.samples = job->header.samples;
        batch_add_loss(batch, loss, "a chunk has good checksums, and yet cannot be decoded");
        tb->is_detached = true;
    }
    if (job->columns.has_unknown || tb->columns.has_unknown)
        session_warn(tb->base.session, "%s: optional parts from a newer tbtool were left out",
                     tb->base.name);
    batch->flags |= tb->is_detached ? BATCH_DETACHED : 0;
    dictionary_announce(&tb->dictionary, batch);
    return TBT_OK;
}

static tbt_status fill_job(tbt_reader *reader, void *place, enum pace *pace)
{
    struct tb_reader *tb = (struct tb_reader *)reader;
    struct chunk_job *job = place;
    TRY(reader_new_batch(reader, 0, &job->batch));
    struct delivery delivery;
    enum scan scan = sequencer_next(&tb->sequencer, &delivery, job->batch);
    chunk_job_fill(job, &delivery);
    job->batch->flags |= scan == SCAN_STALL ? BATCH_FLUSH : 0;
    /* After a loss, learn_ahead needs the pool as it is now. And what came from a pipe must not be
     * left waiting behind a later chunk, which may be unreadable or long in coming. */
    bool pauses = delivery.follows_loss || session_root(reader->session)->inputs.has_pipe;
    *pace = scan == SCAN_END ? PACE_END : pauses ? PACE_PAUSE : PACE_ON;
    return TBT_OK;
}

static void do_job(void *job)
{
    chunk_job_do(job);
}

static void release_job(void *job)
{
    chunk_job_release(job);
}

static tbt_status tb_next(tbt_reader *reader, tbt_batch **batch)
{
    struct tb_reader *tb = (struct tb_reader *)reader;
    void *done;
    TRY(read_ahead_next(&tb->ahead, reader, &done));
    struct chunk_job *job = done;
    if (!job)
        return TBT_OK;
    *batch = job->batch;
    job->batch = NULL;
    return job->has_chunk ? take_chunk(tb, job, *batch) : TBT_OK;
}

/* Only a chunk that stands just where it says it belongs is of use without reading everything. */
static bool read_chunk_at(struct input *input, uint64_t offset, enum chunk_kind kind,
                          struct chunk *chunk)
{
    input_seek(input, offset);
    struct scanner scanner = {.input = input, .end = offset + 1};
    return scanner_next(&scanner, chunk) == SCAN_CHUNK && chunk->header.kind == kind &&
           chunk_file_offset(&chunk->header) == offset;
}

static tbt_status tb_recall_tally(tbt_reader *reader, struct tally *tally, bool *recalled)
{
    struct tb_reader *tb = (struct tb_reader *)reader;
    struct input *input = tb->sequencer.pool.scanners.items[0].input;
    if (tb->sequencer.pool.scanners.count > 1 || input->size == ABSENT ||
        input->size < FOOTER_SIZE || read_ahead_has_begun(&tb->ahead))
        return TBT_OK;
    struct chunk footer;
    struct chunk index = {0};
    enum decoding decoding = DECODING_MALFORMED;
    if (read_chunk_at(input, input->size - FOOTER_SIZE, CHUNK_FOOTER, &footer) &&
        read_chunk_at(input, footer.header.segment, CHUNK_INDEX, &index) &&
        index.header.checksum == footer.header.previous_checksum)
        decoding = unpack(tb, &index);
    tb->dictionary.file_id = index.header.file_id;
    tb->index.of.count = 0;
    *recalled =
        decoding == DECODING_DONE && index_decode(&tb->columns, &tb->dictionary, tally, &tb->index);
    buffer_release(&footer.bytes);
    buffer_release(&index.bytes);
    input_seek(input, 0);
    if (!*recalled) {
        dictionary_release(&tb->dictionary);
        tb->index.of.count = 0;
        tally_release(tally);
        tally_init(tally);
    }
    TRY(refuse(tb, decoding));
    return session_check(reader->session);
}

/* A hardware trace is decoded from its start, whatever window is wanted. And what a timeline has
 * open in a window may have begun anywhere before. */
static bool depends_on_start(const struct catalog *catalog)
{
    ARRAY_EACH(event, &catalog->events) {
        if (event->flags & (EVENT_AUXILIARY | EVENT_TIMELINE))
            return true;
    }
    return false;
}

static void tb_narrow(tbt_reader *reader, struct time_range range)
{
    struct tb_reader *tb = (struct tb_reader *)reader;
    const struct segment_entry *first = NULL;
    const struct segment_entry *last = NULL;
    ARRAY_EACH(segment, &tb->index.of) {
        if (segment->time.first > range.last || segment->time.last < range.first ||
            segment->time.first == ABSENT)
            continue;
        first = first ? first : segment;
        last = segment;
    }
    /* One segment is read even for an empty window, since it announces the runs. */
    if (!first)
        first = last = tb->index.of.items;
    if (!first || tb->index.of.count == 0 || depends_on_start(reader->session->catalog))
        return;
    sequencer_confine(&tb->sequencer, tb->dictionary.file_id, first,
                      last == ARRAY_LAST(&tb->index.of) ? NULL : last + 1);
    tb->is_detached = first->offset > 0;
}

static void tb_release(tbt_reader *reader)
{
    struct tb_reader *tb = (struct tb_reader *)reader;
    read_ahead_release(&tb->ahead);
    sequencer_release(&tb->sequencer);
    data_coder_release(&tb->coder);
    dictionary_release(&tb->dictionary);
    columns_release(&tb->columns);
    buffer_release(&tb->unmasked);
    ARRAY_RELEASE(&tb->index.of);
}

tbt_status tb_open_copies(struct input *const *inputs, size_t count, tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct tb_reader),
        .next = tb_next,
        .release = tb_release,
        .recall_tally = tb_recall_tally,
        .narrow = tb_narrow,
    };
    static const struct read_ahead_ops job_ops = {sizeof(struct chunk_job), fill_job, do_job,
                                                  release_job, .widens = true};
    tbt_session *session = inputs[0]->session;
    struct tb_reader *tb = reader_new(session, &ops, reader);
    if (!tb)
        return session_out_of_memory(session);
    tb->ahead.ops = &job_ops;
    tb->dictionary.catalog = session->catalog;
    tb->coder.dictionary = &tb->dictionary;
    tb->sequencer.pool.session = session;
    for (size_t i = 0; i < count; i++) {
        if (!ARRAY_PUSH(&tb->sequencer.pool.scanners,
                        (struct scanner){.input = inputs[i], .end = ABSENT}))
            return session_out_of_memory(session);
    }
    return TBT_OK;
}
