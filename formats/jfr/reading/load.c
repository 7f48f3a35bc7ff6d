/* Gets a chunk ready to be read, with the metadata and the clock of another if it has lost its own.
 */
#include "formats/jfr/reading/state.h"
#include "libtrace/model/loss.h"

enum {
    LOOKAHEAD = 128 * MIB,
    LOOKAHEAD_STEP = MIB,
    /* Borrowed metadata fits if there are so many events for each gap. */
    EVENTS_PER_GAP = 8,
};

static bool is_closed(const struct jfr_chunk *chunk)
{
    return chunk->header_source != JFR_HEADER_LOST && chunk->header.state == 0 &&
           chunk->header.metadata;
}

/* Later metadata has all the types of earlier, and an open chunk's header may not know of it. */
static bool use_own_metadata(struct jfr_reader *reader)
{
    struct jfr_chunk *chunk = &reader->chunk;
    size_t best = is_closed(chunk) && chunk->header.metadata < chunk->bytes.length
                      ? (size_t)chunk->header.metadata
                      : 0;
    if (!best || !jfr_schema_parse(&chunk->schema, bytes_after(chunk->bytes, best))) {
        best = chunk->bytes.length;
        for (size_t offset = 0; jfr_find_metadata(&chunk->schema, chunk->bytes, &offset);
             offset += chunk->schema.record.length)
            best = offset;
        if (!jfr_schema_parse(&chunk->schema, bytes_after(chunk->bytes, best)))
            return false;
    }
    reader->metadata_offset = best;
    jfr_scan(chunk);
    return true;
}

static bool schema_fits(struct jfr_chunk *chunk)
{
    jfr_scan(chunk);
    return chunk->event_count > 0 && chunk->event_count / EVENTS_PER_GAP + 1 >= chunk->gaps.count;
}

/* Tries the first metadata after `start`. */
static bool borrow_from(struct jfr_reader *reader, struct input *input, size_t start)
{
    struct jfr_chunk *chunk = &reader->chunk;
    bool is_found = false;
    for (size_t ahead = LOOKAHEAD_STEP; ahead <= LOOKAHEAD && !is_found; ahead *= 2) {
        struct bytes bytes = bytes_head(input_peek(input, start + ahead), start + ahead);
        size_t offset = start;
        is_found = jfr_find_metadata(&chunk->schema, bytes, &offset);
        if (!is_found && input == reader->input)
            reader->searched_to = input->offset + bytes.length;
        if (bytes.length < start + ahead)
            break;
    }
    chunk->bytes = bytes_head(input_buffered(reader->input), chunk->bytes.length);
    return is_found && schema_fits(chunk);
}

static tbt_status borrow_from_file(struct jfr_reader *reader, const char *path, bool *fits)
{
    struct input *input;
    TRY(input_open_regular(reader->base.session, path, &input));
    *fits = borrow_from(reader, input, 0);
    input_free(input);
    return TBT_OK;
}

/* Gives whose metadata it is, or NULL if none fits. */
static tbt_status borrow_metadata(struct jfr_reader *reader, const char **lender)
{
    struct jfr_chunk *chunk = &reader->chunk;
    const char *like = reader->base.session->settings.like;
    *lender = "the chunk before it";
    bool fits = jfr_schema_parse(&chunk->schema, buffer_bytes(&reader->last_metadata)) &&
                schema_fits(chunk);
    if (!fits && reader->input->offset >= reader->searched_to) {
        *lender = "a later chunk";
        fits = borrow_from(reader, reader->input, chunk->bytes.length);
    }
    for (size_t i = MAX(reader->next_file, reader->files_searched);
         !fits && i < reader->listing.files.count; i++) {
        *lender = "a later chunk";
        if (!reader->listing.files.items[i].obstacle)
            TRY(borrow_from_file(reader, reader->listing.files.items[i].path, &fits));
        reader->files_searched = i;
    }
    if (!fits && like) {
        *lender = "the --like file";
        TRY(borrow_from_file(reader, like, &fits));
    }
    *lender = fits ? *lender : NULL;
    return TBT_OK;
}

static struct record loss_at(const struct jfr_reader *reader, enum loss_kind kind, size_t offset,
                             uint64_t length)
{
    struct record loss = loss_found(kind, reader->input->offset + offset, length);
    loss.run = reader->rows.run;
    if (reader->owns_input)
        loss.loss.file = catalog_intern_text(reader->base.session->catalog, reader->input->name);
    if (kind == LOSS_HEADER)
        loss.loss.samples = 0;
    return loss;
}

/* A JVM's ticks run on from chunk to chunk, so a neighbour's clock serves. */
static void supply_header(struct jfr_reader *reader, tbt_batch *batch)
{
    struct jfr_chunk *chunk = &reader->chunk;
    struct jfr_header *header = &chunk->header;
    bool has_neighbour =
        reader->has_clock ||
        jfr_header_parse(
            bytes_after(input_peek(reader->input, chunk->bytes.length + JFR_HEADER_SIZE),
                        chunk->bytes.length),
            header);
    chunk->bytes = bytes_head(input_buffered(reader->input), chunk->bytes.length);
    struct jfr_clock clock = reader->has_clock ? reader->last_header.clock
                             : has_neighbour   ? header->clock
                                               : (struct jfr_clock){.frequency = JFR_NS_PER_SECOND};
    *header = (struct jfr_header){.major = 2, .clock = clock, .flags = JFR_COMPRESSED_INTEGERS};
    struct record loss = loss_at(reader, LOSS_HEADER, 0, JFR_HEADER_SIZE);
    batch_add_loss(batch, loss, "a chunk's header is lost; %s",
                   has_neighbour ? "its times are by a neighbour's clock"
                                 : "the date is unknown, and its ticks are taken for nanoseconds");
}

static void report_end(struct jfr_reader *reader, bool is_cut, tbt_batch *batch)
{
    const struct jfr_chunk *chunk = &reader->chunk;
    const struct jfr_header *header = &chunk->header;
    size_t size = chunk->bytes.length;
    bool is_own = chunk->header_source == JFR_HEADER_OWN;
    if (chunk->header_source == JFR_HEADER_LOST ? !chunk->last_checkpoint : !is_closed(chunk)) {
        batch_add_loss(batch, loss_at(reader, LOSS_UNFINISHED, size, ABSENT),
                       "the chunk was never finished, so its last events and names may be missing");
    } else if (is_own && size < header->size && !is_cut) {
        batch_add_loss(batch, loss_at(reader, LOSS_TRUNCATED, size, header->size - size),
                       "the chunk is shorter than its header says");
    } else if (is_own && !chunk->gaps.count &&
               (size != header->size || header->last_checkpoint != chunk->last_checkpoint ||
                (reader->metadata_offset && header->metadata != reader->metadata_offset))) {
        batch_add_loss(batch, loss_at(reader, LOSS_HEADER, 0, JFR_HEADER_SIZE),
                       "a chunk's header does not agree with its records");
    }
}

static void report_damage(struct jfr_reader *reader, const char *lender, tbt_batch *batch)
{
    const struct jfr_chunk *chunk = &reader->chunk;
    if (chunk->header_source == JFR_HEADER_LOST) {
        supply_header(reader, batch);
    } else if (chunk->header_source == JFR_HEADER_COPY) {
        struct record loss = loss_at(reader, LOSS_HEADER, 0, JFR_HEADER_SIZE);
        loss.loss.repaired = true;
        batch_add_loss(batch, loss, "a chunk's header is lost, but the chunk has a copy");
    }
    bool is_cut = false;
    ARRAY_EACH(gap, &chunk->gaps) {
        struct record loss = loss_at(reader, gap->kind, gap->offset, gap->length);
        loss.loss.samples = gap->is_in_table ? 0 : ABSENT;
        batch_add_loss(batch, loss, "%s", gap->cause);
        is_cut |= gap->kind == LOSS_TRUNCATED;
    }
    if (lender)
        batch_add_loss(batch, loss_at(reader, LOSS_HEADER, 0, ABSENT),
                       "a chunk has lost its metadata, and is read by that of %s", lender);
    report_end(reader, is_cut, batch);
}

static tbt_status refuse_version(struct input *input)
{
    struct cursor cursor = cursor_over(input_peek(input, JFR_HEADER_SIZE), ORDER_BIG);
    bool has_magic = bytes_equal(cursor_bytes(&cursor, JFR_MAGIC.length), JFR_MAGIC);
    unsigned major = cursor_u16(&cursor);
    unsigned minor = cursor_u16(&cursor);
    if (has_magic && major == 0 && minor == 9)
        return session_fail(input->session, TBT_UNUSABLE,
                            "%s: is a flight recording in format 0.9, from Oracle's JDK 7 or 8, "
                            "which tbtool does not read; open it in JDK Mission Control",
                            input->name);
    if (has_magic && major > 2 && !input->session->settings.salvage)
        return session_fail(input->session, TBT_UNUSABLE,
                            "%s: is a flight recording in format %u.%u, which is too new for this "
                            "tbtool, or is damaged; try 'tbtool salvage'",
                            input->name, major, minor);
    return TBT_OK;
}

tbt_status jfr_load_chunk(struct jfr_reader *reader, tbt_batch *batch)
{
    struct jfr_chunk *chunk = &reader->chunk;
    if (reader->input->offset == 0)
        TRY(refuse_version(reader->input));
    TRY(jfr_find_chunk(chunk, reader->input));
    const char *lender = NULL;
    reader->metadata_offset = 0;
    bool is_readable = use_own_metadata(reader);
    if (!is_readable)
        TRY(borrow_metadata(reader, &lender));
    if (chunk->failed || chunk->schema.failed)
        return session_out_of_memory(reader->base.session);
    if (!is_readable && !lender) {
        jfr_schema_release(&chunk->schema);
        bool is_chunk = chunk->header_source != JFR_HEADER_LOST || reader->input->offset == 0;
        batch_add_loss(batch, loss_at(reader, LOSS_CORRUPT, 0, chunk->bytes.length), "%s",
                       !is_chunk ? "bytes that are no chunk"
                       : reader->base.session->settings.like
                           ? "a chunk has no metadata, and no event that fits the --like file's; "
                             "it is of another JDK, or ends before its first event"
                           : "a chunk has no metadata; salvage it with --like and a sound "
                             "recording of the same JDK");
        return TBT_OK;
    }
    report_damage(reader, lender, batch);
    reader->has_clock |= chunk->header_source != JFR_HEADER_LOST;
    reader->last_header = chunk->header;
    reader->last_metadata.length = 0;
    buffer_put(&reader->last_metadata, buffer_bytes(&chunk->schema.record));
    batch->failed |= reader->last_metadata.failed;
    return TBT_OK;
}
