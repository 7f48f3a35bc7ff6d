/* Gives each chunk as its losses, the pieces of its basis, and then its events. */
#include "formats/jfr/reading/reader.h"

#include "formats/jfr/reading/state.h"
#include "formats/jfr/structure/basis.h"
#include "libtrace/model/chunk_source.h"
#include "libtrace/model/loss.h"

enum {
    PIECE_SIZE = 256 * KIB,
    BID_REACH = MIB, /* how far metadata is looked for in a file of unknown format */
};

bool jfr_is_chunk_name(const char *name)
{
    /* JDK 8 and 11 name the open chunk by its start, as in 2024_01_31_12_00_00.part. */
    const char *base = path_base_name(name);
    return path_has_ending(name, ".jfr") ||
           (path_has_ending(name, ".part") && base[strspn(base, "0123456789_")] == '.' &&
            *base != '.');
}

enum bid jfr_bid(struct bytes head, const char *name)
{
    if (bytes_equal(bytes_head(head, JFR_MAGIC.length), JFR_MAGIC))
        return BID_CERTAIN;
    struct jfr_header header;
    if ((head.length && jfr_is_chunk_name(name)) || jfr_find_header(head, 0, &header) < head.length)
        return BID_REMAINS;
    struct jfr_schema schema = {0};
    size_t offset = 0;
    bool has_metadata = jfr_find_metadata(&schema, bytes_head(head, BID_REACH), &offset);
    jfr_schema_release(&schema);
    return has_metadata ? BID_REMAINS : BID_NONE;
}

/* A JVM makes its repository inside the directory that it is given, named by its start and pid. */
static bool is_repository_name(const char *name)
{
    return strlen(name) > strlen("2024_01_31_12_00_00_") && !name[strspn(name, "0123456789_")];
}

enum bid jfr_bid_directory(const char *path)
{
    return directory_any(path, ".", jfr_is_chunk_name) ||
                   directory_any(path, ".", is_repository_name)
               ? BID_REMAINS
               : BID_NONE;
}

static struct time_range time_of_events(const struct jfr_chunk *chunk)
{
    if (!chunk->event_count)
        return NO_TIME_RANGE;
    return (struct time_range){jfr_time_of(&chunk->header.clock, (uint64_t)chunk->first_ticks),
                               jfr_time_of(&chunk->header.clock, (uint64_t)chunk->last_ticks)};
}

/* Of a damaged chunk it has only the metadata in use, and the constants that can be trusted. */
static void make_basis(struct jfr_reader *reader, bool is_damaged)
{
    const struct jfr_chunk *chunk = &reader->chunk;
    struct buffer *out = &reader->basis;
    struct jfr_basis basis = {
        .header = chunk->header, .previous = reader->rows.basis, .events = chunk->event_count};
    if (is_damaged) {
        uint64_t last = time_of_events(chunk).last;
        basis.flags = JFR_BASIS_DAMAGED;
        basis.header.metadata = JFR_HEADER_SIZE;
        if (last != ABSENT && last > basis.header.clock.start &&
            (basis.header.state || !basis.header.duration))
            basis.header.duration = last - basis.header.clock.start;
    } else if (!chunk->pools.has_empty_pool && !chunk->has_broken_chain &&
               !reader->rows.has_own_events) {
        basis.flags = JFR_BASIS_EXACT;
    }
    jfr_basis_put(out, &basis);
    if (is_damaged) {
        buffer_put_varint(out, JFR_HEADER_SIZE);
        buffer_put(out, buffer_bytes(&chunk->schema.record));
        buffer_put_varint(out, JFR_HEADER_SIZE + chunk->schema.record.length);
        jfr_put_checkpoint(out, &chunk->pools, false, chunk->header.clock.start_ticks, 0);
    }
    for (size_t i = 0; !is_damaged && i < chunk->tables.count; i++) {
        struct span table = chunk->tables.items[i];
        buffer_put_varint(out, table.offset);
        buffer_put(out, bytes_of(chunk->bytes.data + table.offset, table.length));
    }
    reader->rows.basis = hash_bytes(0, chunk->bytes);
}

/* Times count from 1970, so that the recordings of several JVMs merge as they happened. */
static void describe_run(struct jfr_reader *reader, tbt_batch *batch)
{
    struct catalog *catalog = reader->base.session->catalog;
    const struct jfr_header *header = &reader->chunk.header;
    uint32_t run = reader->rows.run;
    if (!reader->has_read_chunk)
        catalog_run(catalog, run)->id = hash_pair(header->clock.start, header->clock.start_ticks);
    reader->has_read_chunk = true;
    uint64_t start = run_number(catalog, run, PROPERTY_WALL_START);
    if (header->clock.start) {
        uint64_t end = header->clock.start + MIN(header->duration, (uint64_t)INT64_MAX);
        run_set_number(catalog, run, PROPERTY_WALL_OFFSET, 0);
        run_set_number(catalog, run, PROPERTY_WALL_START,
                       start ? MIN(start, header->clock.start) : header->clock.start);
        run_set_number(catalog, run, PROPERTY_WALL_END,
                       MAX(end, run_number(catalog, run, PROPERTY_WALL_END)));
    }
    batch_announce_run(batch, run);
}

/* async-profiler appends its chunks to the JVM's on purpose. */
static void note_seam(struct jfr_reader *reader, const struct jfr_header *before, bool is_damaged)
{
    bool has_events = reader->chunk.event_count && !is_damaged && !reader->rows.keys_are_tids;
    if (has_events && reader->had_events && !reader->owns_input &&
        !jfr_header_follows(&reader->chunk.header, before))
        session_note(reader->base.session,
                     "%s seems to be several recordings in a row, which the JDK's tools misread; "
                     "join recordings with 'tbtool merge', and not with cat",
                     reader->input->name);
    reader->had_events = has_events;
}

static tbt_status begin_chunk(struct jfr_reader *reader, tbt_batch *batch)
{
    reader->basis.length = reader->next_piece = reader->next_stretch = reader->stretch_taken = 0;
    size_t records = batch->records.count;
    struct jfr_header before = reader->last_header;
    TRY(jfr_load_chunk(reader, batch));
    input_take(reader->input, reader->chunk.bytes.length);
    if (!reader->chunk.schema.record.length) {
        reader->chunk.events.count = 0;
        reader->had_events = false;
        return TBT_OK;
    }
    bool is_damaged = batch->records.count > records;
    jfr_rows_begin_chunk(&reader->rows);
    note_seam(reader, &before, is_damaged);
    describe_run(reader, batch);
    make_basis(reader, is_damaged);
    batch->failed |= reader->basis.failed || reader->rows.names.failed;
    return TBT_OK;
}

static void add_piece(struct jfr_reader *reader, tbt_batch *batch)
{
    struct chunk_source piece = {
        .item = CHUNK_ITEM_PIECE,
        .basis = reader->rows.basis,
        .content = bytes_head(
            bytes_after(buffer_bytes(&reader->basis), reader->next_piece * PIECE_SIZE), PIECE_SIZE),
        .number = reader->next_piece,
        .pieces = (reader->basis.length + PIECE_SIZE - 1) / PIECE_SIZE,
        .time = time_of_events(&reader->chunk),
    };
    reader->next_piece++;
    struct record record = {.kind = RECORD_NATIVE,
                            .run = reader->rows.run,
                            .time = ABSENT,
                            .position = (uint32_t)batch->samples.count,
                            .source = chunk_source_add(batch, &piece)};
    batch->failed |= !ARRAY_PUSH(&batch->records, record);
}

static void add_events(struct jfr_reader *reader, tbt_batch *batch)
{
    struct span stretch = reader->chunk.events.items[reader->next_stretch];
    while (reader->stretch_taken < stretch.length && !batch_is_full(batch)) {
        struct jfr_record record;
        jfr_find_record(reader->chunk.bytes, stretch.offset + reader->stretch_taken, &record);
        jfr_rows_add(&reader->rows, &record, batch);
        reader->stretch_taken += (size_t)record.size;
    }
    batch->failed |= reader->rows.names.failed;
    if (reader->stretch_taken == stretch.length) {
        reader->next_stretch++;
        reader->stretch_taken = 0;
    }
}

static tbt_status open_next_file(struct jfr_reader *reader, tbt_batch *batch)
{
    tbt_session *session = reader->base.session;
    const struct listed_file *file = &reader->listing.files.items[reader->next_file++];
    reader->searched_to = 0;
    if (!file->obstacle && file->size)
        return input_open_regular(session, file->path, &reader->input);
    struct record loss =
        loss_found(file->obstacle ? LOSS_MISSING : LOSS_UNFINISHED, ABSENT, ABSENT);
    loss.loss.file = catalog_intern_text(session->catalog, file->path);
    batch_add_loss(batch, loss, "%s",
                   file->obstacle ? file->obstacle : "the JVM had not yet written to this chunk");
    return TBT_OK;
}

static void close_input(struct jfr_reader *reader)
{
    if (reader->owns_input)
        input_free(reader->input);
    reader->input = NULL;
}

static tbt_status fill(struct jfr_reader *reader, tbt_batch *batch)
{
    while (!batch_is_full(batch) && !(batch->flags & BATCH_FLUSH)) {
        if (reader->next_piece * PIECE_SIZE < reader->basis.length)
            add_piece(reader, batch);
        else if (reader->next_stretch < reader->chunk.events.count)
            add_events(reader, batch);
        else if (!reader->input && reader->next_file == reader->listing.files.count)
            break;
        else if (!reader->input)
            TRY(open_next_file(reader, batch));
        else if (input_stalls(reader->input, JFR_HEADER_SIZE))
            batch->flags |= BATCH_FLUSH;
        else if (input_peek(reader->input, 1).length)
            TRY(begin_chunk(reader, batch));
        else
            close_input(reader);
    }
    return TBT_OK;
}

static tbt_status jfr_next(tbt_reader *base, tbt_batch **batch)
{
    struct jfr_reader *reader = (struct jfr_reader *)base;
    if (!reader->input && reader->next_file == reader->listing.files.count)
        return TBT_OK;
    TRY(reader_new_batch(base, 0, batch));
    jfr_names_begin_batch(&reader->rows.names);
    if (!reader->has_read_chunk)
        batch_announce_run(*batch, reader->rows.run);
    return fill(reader, *batch);
}

static void jfr_release(tbt_reader *base)
{
    struct jfr_reader *reader = (struct jfr_reader *)base;
    close_input(reader);
    ARRAY_RELEASE(&reader->listing.files);
    jfr_schema_release(&reader->chunk.schema);
    jfr_pools_release(&reader->chunk.pools);
    ARRAY_RELEASE(&reader->chunk.events);
    ARRAY_RELEASE(&reader->chunk.tables);
    ARRAY_RELEASE(&reader->chunk.gaps);
    ARRAY_RELEASE(&reader->chunk.firsts);
    jfr_names_release(&reader->rows.names);
    ARRAY_RELEASE(&reader->rows.plans);
    buffer_release(&reader->last_metadata);
    buffer_release(&reader->basis);
}

static tbt_status start(tbt_session *session, struct input *input, tbt_reader **base)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct jfr_reader), .next = jfr_next, .release = jfr_release};
    struct jfr_reader *reader = reader_new(session, &ops, base);
    if (!reader)
        return session_out_of_memory(session);
    reader->input = input;
    reader->owns_input = !input;
    reader->rows.run = catalog_add_run(session->catalog, JFR_FORMAT);
    reader->rows.names = (struct jfr_names){
        .catalog = session->catalog, .chunk = &reader->chunk, .tree = tbt_batch_new(session)};
    return reader->rows.names.tree ? session_check(session) : session_out_of_memory(session);
}

tbt_status jfr_open(struct input *input, tbt_reader **reader)
{
    if (!input_peek(input, 1).length)
        return session_fail(input->session, TBT_UNUSABLE,
                            "%s: is empty; if the JVM was killed, salvage its repository directory",
                            input->name);
    return start(input->session, input, reader);
}

tbt_status jfr_open_directory(tbt_session *session, const char *path, tbt_reader **reader)
{
    TRY(start(session, NULL, reader));
    struct listing *listing = &((struct jfr_reader *)*reader)->listing;
    TRY(directory_list(session, path, directory_any(path, ".", jfr_is_chunk_name) ? 0 : 1,
                       listing));
    size_t kept = 0;
    ARRAY_EACH(file, &listing->files) {
        if (jfr_is_chunk_name(file->path))
            listing->files.items[kept++] = *file;
    }
    listing->files.count = kept;
    return kept
               ? TBT_OK
               : session_fail(session, TBT_UNUSABLE,
                              "%s: holds no chunks of a flight recording; a JVM that ends normally "
                              "empties its repository",
                              path);
}
