/* Every part inherits these states and pieces; see stages/split/heritage.h. */
#include "formats/perfetto/reading/states.h"

#include "formats/perfetto/structure/own.h"
#include "formats/perfetto/structure/schema.h"
#include "libtrace/model/loss_notes.h"

enum {
    CHROME_TRACE_EVENT = 1,      /* in PACKET_CHROME_EVENTS, which otherwise is metadata */
    SERVICE_TRACING_STARTED = 2, /* readers drop the ftrace events before it */
};

static struct sample state_row(struct perfetto_reader *reader, const char *name, uint64_t subject)
{
    struct sample row = row_begin(reader, SHAPE_STATE, KIND_METADATA, ABSENT);
    row_set_name(reader, &row, bytes_of_text(name));
    batch_own_detail(reader->batch, &row)->id = subject;
    return row;
}

/* Chromium gives its whole command line as a name. */
static struct bytes without_options(struct bytes command)
{
    const uint8_t *options = command.length ? memmem(command.data, command.length, " --", 3) : NULL;
    return options ? bytes_head(command, (size_t)(options - command.data)) : command;
}

/* A state of a thread, or of a process if there is no tid. */
static struct sample task_row(struct perfetto_reader *reader, uint64_t subject,
                              struct track_place place, struct bytes name)
{
    bool is_thread = place.tid != ABSENT_ID;
    struct sample row = state_row(reader, is_thread ? "thread_name" : "process_name", subject);
    uint32_t text =
        catalog_intern(catalog_of(reader),
                       bytes_head(is_thread ? name : without_options(name), LIMIT_NAME_LENGTH));
    row.pid = place.pid;
    row.tid = place.tid;
    row.thread_name = is_thread ? text : 0;
    row.process_name = is_thread ? 0 : text;
    return row;
}

static void note_wall_clock(struct perfetto_reader *reader, struct bytes snapshot)
{
    struct catalog *catalog = catalog_of(reader);
    uint32_t run = reader->names.run;
    uint64_t wall = snapshot_reading(snapshot, TRACE_CLOCK_WALL);
    if (!wall || reader->sequence->scope.machine ||
        run_bytes(catalog, run, PROPERTY_WALL_OFFSET).length)
        return;
    uint64_t time =
        clocks_convert(&reader->clocks, reader->sequence->scope, TRACE_CLOCK_WALL, wall);
    if (time == ABSENT)
        return;
    run_set_number(catalog, run, PROPERTY_WALL_OFFSET, wall - time);
    run_set_number(catalog, run, PROPERTY_READ_OFFSET, wall - time);
    batch_announce_run(reader->batch, run);
}

void take_snapshot(struct perfetto_reader *reader, struct bytes snapshot)
{
    clocks_take_snapshot(&reader->clocks, reader->sequence->scope, snapshot);
    reader->scratch.length = 0;
    if (!snapshot_put_shared(snapshot, &reader->scratch))
        return;
    struct bytes shared = buffer_bytes(&reader->scratch);
    uint64_t subject = hash_bytes(PACKET_SNAPSHOT, shared);
    if (!reader_is_news(reader, subject, shared))
        return;
    note_wall_clock(reader, snapshot);
    struct sample row = state_row(reader, "clock_snapshot", subject);
    row_add(reader, &row, &(struct packet_source){HOLDS_SNAPSHOT, .content = shared});
}

void take_descriptor(struct perfetto_reader *reader, struct bytes descriptor)
{
    struct tracks *tracks = &reader->tracks;
    uint32_t machine = reader->sequence->scope.machine;
    const struct track *track = tracks_declare(tracks, machine, descriptor);
    if (!track || !track_is_lasting(track))
        return;
    struct track_place place = tracks_place(tracks, track);
    struct sample row = track->is_counter
                            ? state_row(reader, "counter_track", track->uuid)
                            : task_row(reader, track->uuid, place, tracks_name(tracks, track));
    row.pid = place.pid;
    row.tid = place.tid;
    reader->lineage.length = 0;
    if (place.is_lasting)
        wire_put_bytes(&reader->lineage, PACKET_DESCRIPTOR, tracks_descriptor(tracks, track));
    else
        tracks_put_lineage(tracks, track, &reader->lineage);
    row_add(reader, &row,
            &(struct packet_source){HOLDS_DESCRIPTOR, .tracks = buffer_bytes(&reader->lineage)});
}

void take_old_process(struct perfetto_reader *reader, struct bytes descriptor)
{
    struct track_place place = {(uint32_t)wire_find(descriptor, TASK_PID).value, ABSENT_ID, true};
    uint64_t subject = hash_pair(PACKET_OLD_PROCESS, place.pid);
    if (!reader_is_news(reader, subject, descriptor))
        return;
    struct sample row = task_row(reader, subject, place, wire_find(descriptor, PROCESS_NAME).bytes);
    reader->scratch.length = 0;
    wire_put_bytes(&reader->scratch, PACKET_OLD_PROCESS, descriptor);
    row_add(reader, &row,
            &(struct packet_source){HOLDS_DESCRIPTOR, .content = buffer_bytes(&reader->scratch)});
}

void take_old_thread(struct perfetto_reader *reader, struct bytes descriptor)
{
    const struct old_thread *thread = &reader->sequence->thread;
    sequence_take_thread(reader->sequence, descriptor);
    uint64_t subject = hash_pair(PACKET_OLD_THREAD, thread->tid);
    if (!reader_is_news(reader, subject, buffer_bytes(&thread->descriptor)))
        return;
    struct sample row =
        task_row(reader, subject, (struct track_place){thread->pid, thread->tid, true},
                 wire_find(descriptor, THREAD_NAME).bytes);
    row_add(reader, &row,
            &(struct packet_source){HOLDS_DESCRIPTOR, .thread = buffer_bytes(&thread->descriptor)});
}

/* A command line has an entry for each word. */
static struct bytes first_of(struct bytes message, unsigned number)
{
    WIRE_EACH(field, message) {
        if (field->number == number)
            return field->bytes;
    }
    return bytes_of(NULL, 0);
}

void take_process_tree(struct perfetto_reader *reader, struct bytes tree, uint64_t time)
{
    WIRE_EACH(entry, tree) {
        bool is_thread = entry->number == TREE_THREAD;
        uint32_t id = (uint32_t)wire_find(entry->bytes, TREE_ID).value;
        uint64_t subject = hash_pair(entry->number, id);
        if ((!is_thread && entry->number != TREE_PROCESS) ||
            !reader_is_news(reader, subject, entry->bytes))
            continue;
        struct track_place place = {
            is_thread ? (uint32_t)wire_find(entry->bytes, TREE_THREAD_PID).value : id,
            is_thread ? id : ABSENT_ID, true};
        struct kernel_thread *thread = reader_thread(reader, id);
        if (thread && !thread->open)
            thread->pid = place.pid;
        struct sample row =
            task_row(reader, subject, place,
                     first_of(entry->bytes, is_thread ? TREE_THREAD_NAME : TREE_PROCESS_COMMAND));
        row_add(reader, &row,
                &(struct packet_source){HOLDS_TREE_ENTRY, time == ABSENT ? 0 : PACKET_HAS_TIME,
                                        .skew = time, .content = entry->whole});
    }
}

/* Nobody knows which rows need it, so it is a state. One that replaces another holds from now. */
static void take_unfollowed_entry(struct perfetto_reader *reader, const struct wire_field *entry)
{
    uint64_t subject = hash_pair((uint64_t)reader->sequence->scope.sequence << 32 | entry->number,
                                 wire_find(entry->bytes, ENTRY_ID).value);
    size_t known = reader->stated.entries.count;
    if (!reader_is_news(reader, subject, entry->whole))
        return;
    struct sample row = state_row(reader, "interned_entry", subject);
    if (reader->stated.entries.count == known && reader->latest)
        row.time = reader->latest;
    row_add(reader, &row, &(struct packet_source){HOLDS_ENTRY, .content = entry->whole});
}

void take_interned(struct perfetto_reader *reader, struct bytes interned)
{
    WIRE_EACH(entry, interned) {
        if (entry->is_nested && !table_is_followed(entry->number))
            take_unfollowed_entry(reader, entry);
        else if (entry->is_nested && !reader->only_counts)
            sequence_define(reader->sequence, entry);
    }
}

static const char *global_name(unsigned field, struct bytes payload)
{
    static const struct {
        unsigned field;
        const char *name;
    } globals[] = {{33, "trace_config"},   {45, "system_info"},
                   {47, "packages_list"},  {PACKET_CHROME_METADATA, "chrome_metadata"},
                   {61, "module_symbols"}, {64, "deobfuscation_mapping"},
                   {67, "cpu_info"},       {72, "extension_descriptor"},
                   {89, "trace_uuid"},     {107, "remote_clock_sync"}};
    if (field == PACKET_CHROME_EVENTS)
        return wire_find(payload, CHROME_TRACE_EVENT).number ? NULL : "chrome_events";
    if (field == PACKET_SERVICE_EVENT)
        return wire_find(payload, SERVICE_TRACING_STARTED).number ? "tracing_started" : NULL;
    for (size_t i = 0; i < COUNT_OF(globals); i++) {
        if (globals[i].field == field)
            return globals[i].name;
    }
    return NULL;
}

bool take_global(struct perfetto_reader *reader, uint64_t time)
{
    const struct packet *packet = &reader->packet;
    const char *name = global_name(packet->payload_field, packet->parts[PART_PAYLOAD]);
    if (!name || reader->only_counts)
        return name != NULL;
    struct packet_source source = {HOLDS_PACKET, time == ABSENT ? 0 : PACKET_HAS_TIME, .skew = time,
                                   .content =
                                       wire_find(packet->fields, packet->payload_field).whole};
    struct buffer *text = &reader->text;
    reader->scratch.length = text->length = 0;
    source_complete(reader, &source, &reader->scratch);
    buffer_printf(text, PACKET_KEY_PREFIX "%s", name);
    size_t key_length = text->length;
    buffer_put_u8(text, '"');
    buffer_put_hex_bytes(text, buffer_bytes(&reader->scratch));
    buffer_put_u8(text, '"');
    struct trace_piece piece = {PIECE_VALUE, .key = bytes_head(buffer_bytes(text), key_length),
                                .text = bytes_after(buffer_bytes(text), key_length)};
    trace_piece_add(reader->batch, reader->names.run, ABSENT, &piece);
    return true;
}

void take_own(struct perfetto_reader *reader, struct bytes own)
{
    struct catalog *catalog = catalog_of(reader);
    tbt_batch *batch = reader->batch;
    uint32_t run = reader->names.run;
    bool is_first = reader->input->offset == 0;
    WIRE_EACH(field, own) {
        if (field->number == OWN_RUN && is_first) {
            catalog_run(catalog, run)->id = field->value;
            batch->flags |= BATCH_DETACHED;
        } else if (field->number == OWN_BIAS && is_first && field->value < INT64_MAX) {
            run_set_number(catalog, run, PROPERTY_TIME_BIAS, field->value);
        } else if (field->number == OWN_LOSSES) {
            loss_notes_recall(field->bytes, batch);
        } else if (field->number == OWN_PIECE) {
            struct trace_piece piece = trace_piece_unpack(field->bytes);
            if (trace_piece_is_sound(&piece))
                trace_piece_add(batch, run, ABSENT, &piece);
        }
    }
}
