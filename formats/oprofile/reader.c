/* Turns the nodes of sample files into rows of a histogram. */
#include "formats/oprofile/reader.h"

#include <inttypes.h>

#include "libtrace/model/loss.h"

static struct oprofile_source *current_source(const struct oprofile_reader *reader)
{
    return &reader->sources.items[reader->current];
}

static tbt_status open_source(struct oprofile_reader *reader)
{
    tbt_session *session = reader->base.session;
    const struct listed_file *file = &current_source(reader)->file;
    reader->is_open = true;
    reader->table.obstacle = file->obstacle;
    if (file->obstacle)
        return TBT_OK;
    if (!reader->borrowed)
        TRY(input_open_regular(session, file->path, &reader->input));
    struct input *input = reader->borrowed ? reader->borrowed : reader->input;
    struct bytes content;
    TRY(input_peek_all(input, &content));
    input_take(input, content.length);
    return oprofile_table_open(&reader->table, content) ? TBT_OK : session_out_of_memory(session);
}

static void close_source(struct oprofile_reader *reader)
{
    oprofile_table_release(&reader->table);
    input_free(reader->input);
    reader->input = NULL;
    reader->is_open = false;
}

static struct record loss_in(struct oprofile_reader *reader, enum loss_kind kind, uint64_t offset,
                             bool costs_samples)
{
    const struct oprofile_source *source = current_source(reader);
    struct record loss = loss_found(kind, offset, ABSENT);
    loss.run = reader->run;
    loss.loss.file = catalog_intern_text(reader->base.session->catalog, source->file.path);
    loss.loss.samples = costs_samples && !source->path.has_arcs ? ABSENT : 0;
    reader->is_damaged = true;
    return loss;
}

static void report_damage(struct oprofile_reader *reader, tbt_batch *batch)
{
    const struct oprofile_table *table = &reader->table;
    const struct oprofile_path *path = &current_source(reader)->path;
    if (table->obstacle) {
        batch_add_loss(batch, loss_in(reader, LOSS_CORRUPT, ABSENT, true), "%s", table->obstacle);
        return;
    }
    if (!table->version || !table->used)
        batch_add_loss(batch, loss_in(reader, LOSS_HEADER, 0, !table->used),
                       "the header is destroyed");
    else if (path->event.length && table->period != path->period)
        batch_add_loss(batch, loss_in(reader, LOSS_HEADER, 0, false),
                       "the header and the file's name differ on the Sample After Value");
    if (table->broken_nodes)
        batch_add_loss(batch, loss_in(reader, LOSS_CORRUPT, table->first_fault, true),
                       "%" PRIu32 " of its addresses are damaged", table->broken_nodes);
    else if (table->unchained_nodes)
        batch_add_loss(batch, loss_in(reader, LOSS_CORRUPT, table->first_fault, false),
                       "its hash chains miss %" PRIu32 " of its addresses, which are kept",
                       table->unchained_nodes);

    uint64_t size = oprofile_table_size(table);
    size_t missing = table->used - MIN(table->used, MAX(table->reached.count, 1));
    if (table->file.length < size)
        batch_add_loss(batch, loss_in(reader, LOSS_TRUNCATED, table->file.length, missing > 0),
                       "the file is cut off, and lacks %zu of its addresses", missing);
    else if (table->file.length > size)
        batch_add_loss(batch, loss_in(reader, LOSS_STRAY, size, false), "bytes follow its table");
}

/* False while the source has more than the batch can take. */
static bool give_rows(struct oprofile_reader *reader, tbt_batch *batch)
{
    struct catalog *catalog = reader->base.session->catalog;
    const struct oprofile_source *source = current_source(reader);
    const struct oprofile_path *path = &source->path;
    struct mapping mapping = {
        .start = path->start,
        .length = path->length,
        .module = catalog_intern_module(
            catalog, (struct module){.path = catalog_intern(catalog, path->image)}),
        .run = reader->run,
        .pid = path->is_kernel ? ABSENT_ID : path->pid,
        .flags = path->is_kernel ? MAPPING_KERNEL : 0,
    };
    struct frame frame = {
        .mapping = mapping.module && !path->has_arcs ? batch_add_mapping(batch, &mapping) : 0,
        .form = path->has_addresses ? FRAME_ADDRESS : FRAME_OFFSET,
        .mode = path->is_kernel ? MODE_KERNEL : MODE_USER,
    };
    uint32_t program = catalog_intern(catalog, path->program);
    struct sample sample = {.time = ABSENT,
                            .event = source->event,
                            .pid = path->pid,
                            .tid = path->tid,
                            .cpu = path->cpu,
                            .thread_name = program,
                            .process_name = program};
    while (!batch_is_full(batch)) {
        uint64_t key;
        uint32_t count;
        if (!oprofile_table_next(&reader->table, &key, &count))
            return true;
        if (path->has_arcs)
            continue;
        frame.address = path->start + key;
        sample.stack = batch_add_stack(batch, &frame, 1);
        sample.count = count;
        sample.weight = count * MAX(catalog_event(catalog, source->event)->period, 1);
        batch_add_sample(batch, &sample);
        reader->samples += count;
    }
    return false;
}

static void announce(struct oprofile_reader *reader, tbt_batch *batch)
{
    batch_announce_run(batch, reader->run);
    reader->announced = true;
    if (reader->logged.lost == 0)
        return;
    struct record loss = loss_found(LOSS_OVERRUN, ABSENT, ABSENT);
    loss.run = reader->run;
    loss.loss.origin = LOSS_RECORDER;
    loss.loss.samples = reader->logged.lost;
    batch_add_loss(batch, loss, "operf.log counts them as lost");
}

static tbt_status oprofile_next(tbt_reader *base, tbt_batch **batch)
{
    struct oprofile_reader *reader = (struct oprofile_reader *)base;
    if (reader->current == reader->sources.count) {
        /* Sound runs are known that fall short in this way, so it is no proof of damage. */
        if (reader->samples + reader->logged.lost < reader->logged.taken && !reader->is_damaged)
            session_note(base->session,
                         "%s: operf.log counts %" PRIu64 " samples, and the files hold %" PRIu64,
                         base->name, reader->logged.taken, reader->samples);
        return TBT_OK;
    }
    TRY(reader_new_batch(base, BATCH_DETACHED | BATCH_UNNAMED, batch));
    if (!reader->announced)
        announce(reader, *batch);
    while (reader->current < reader->sources.count) {
        if (!reader->is_open)
            TRY(open_source(reader));
        if (!give_rows(reader, *batch))
            break;
        report_damage(reader, *batch);
        close_source(reader);
        reader->current++;
    }
    return TBT_OK;
}

static void oprofile_release(tbt_reader *base)
{
    struct oprofile_reader *reader = (struct oprofile_reader *)base;
    close_source(reader);
    ARRAY_RELEASE(&reader->sources);
}

tbt_status oprofile_reader_new(tbt_session *session, tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct oprofile_reader), .next = oprofile_next, .release = oprofile_release};
    struct oprofile_reader *made = reader_new(session, &ops, reader);
    if (!made)
        return session_out_of_memory(session);
    made->run = catalog_add_run(session->catalog, "oprofile");
    return session_check(session);
}

/* An event gets its unit mask in its name only where the run has it with several. */
static uint32_t event_name(struct catalog *catalog, const struct oprofile_path *path,
                           struct map *masks)
{
    if (path->event.length == 0)
        return catalog_intern_text(catalog, "samples");
    uint32_t name = catalog_intern(catalog, path->event);
    const struct map_entry *mask = map_entry(masks, name, 0);
    if (!mask || mask->value != ABSENT)
        return name;
    struct buffer full = {0};
    buffer_printf(&full, "%s:0x%" PRIx64, catalog_text(catalog, name), path->unit_mask);
    name = catalog_intern(catalog, buffer_bytes(&full));
    catalog->failed |= full.failed;
    buffer_release(&full);
    return name;
}

static bool add_events(struct oprofile_reader *reader, struct map *masks, struct map *events)
{
    struct catalog *catalog = reader->base.session->catalog;
    ARRAY_EACH(source, &reader->sources) {
        struct map_entry *entry = map_entry(masks, catalog_intern(catalog, source->path.event), 0);
        if (!entry)
            return false;
        uint64_t mask = source->path.unit_mask + 1;
        entry->value = !entry->value || entry->value == mask ? mask : ABSENT;
    }
    ARRAY_EACH(source, &reader->sources) {
        bool is_named = source->path.event.length > 0;
        if (!is_named && source->file.obstacle)
            continue;
        struct event event = {
            .run = reader->run,
            .name = event_name(catalog, &source->path, masks),
            .flags = is_named ? 0 : EVENT_NAME_GUESSED,
            .period = is_named ? source->path.period : reader->table.period,
        };
        struct map_entry *entry = map_entry(events, event.name, event.period);
        if (!entry)
            return false;
        if (!entry->value)
            entry->value = catalog_add_event(catalog, event);
        source->event = (uint32_t)entry->value;
    }
    return true;
}

/* Opens the first source. One file of an unknown version is damage, and all of them are a format.
 */
static tbt_status check_version(struct oprofile_reader *reader)
{
    TRY(open_source(reader));
    while (reader->table.is_unknown_version && reader->current + 1 < reader->sources.count) {
        close_source(reader);
        reader->current++;
        TRY(open_source(reader));
    }
    if (reader->table.is_unknown_version)
        return session_fail(reader->base.session, TBT_UNUSABLE,
                            "%s: has OProfile's format version %#" PRIx32
                            ", and only 0x12 and 0x13 are known; try the XML of 'opreport -X'",
                            current_source(reader)->file.path, reader->table.version);
    if (reader->current == 0)
        return TBT_OK;
    close_source(reader);
    reader->current = 0;
    return open_source(reader);
}

tbt_status oprofile_reader_start(struct oprofile_reader *reader)
{
    tbt_session *session = reader->base.session;
    struct catalog *catalog = session->catalog;
    TRY(check_version(reader));

    struct map masks = {0};
    struct map events = {0};
    catalog->failed |= !add_events(reader, &masks, &events);
    map_release(&masks);
    map_release(&events);

    uint64_t id = hash_bytes(reader->logged.taken, reader->table.file);
    ARRAY_EACH(source, &reader->sources)
        id = hash_bytes(id, source->path.image);
    catalog_run(catalog, reader->run)->id = id;
    run_set(catalog, reader->run, PROPERTY_RECORDER, bytes_of_text("OProfile"));
    if (reader->table.hertz)
        run_set_number(catalog, reader->run, PROPERTY_CPU_HZ, reader->table.hertz);
    return session_check(session);
}
