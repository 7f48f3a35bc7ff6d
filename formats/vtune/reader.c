/* Turns the records of .tb6 files into batches.
 *
 * Each CPU's buffer was written when it filled, so the files are not in time order. They are read
 * twice: the first pass learns how many samples are lost and where watermarks can stand, so that
 * the second can be sorted as it streams. */
#include "formats/vtune/reader.h"

#include <inttypes.h>

#include "libtrace/stages/order/order.h"

#define NANOSECONDS UINT64_C(1000000000)

enum {
    BATCH_TRAITS = BATCH_DETACHED | BATCH_UNNAMED
};

static uint64_t time_of(uint64_t tsc, uint64_t hertz)
{
    if (tsc == 0 || hertz < NANOSECONDS / 10 || hertz > 18 * NANOSECONDS)
        return ABSENT;
    uint64_t seconds = MIN(tsc / hertz, UINT64_MAX / NANOSECONDS - 1);
    return seconds * NANOSECONDS + tsc % hertz * NANOSECONDS / hertz;
}

static void add_sample(const struct tb6_file *file, struct tb6_record *record, uint64_t hertz,
                       tbt_batch *batch)
{
    if (record->is_indexed)
        record->pid = record->pid < file->pids.count ? file->pids.items[record->pid] : ABSENT_ID;
    struct frame frame = {.address = record->address,
                          .mode = record->is_kernel ? MODE_KERNEL : MODE_USER};
    struct mapping mapping;
    if (tb6_find_mapping(file, record, &mapping)) {
        uint64_t since = time_of(mapping.since, hertz);
        mapping.since = since == ABSENT ? 0 : since;
        frame.mapping = batch_add_mapping(batch, &mapping);
    }
    const struct tb6_event *event = &file->events[record->event];
    uint64_t period = catalog_event(file->session->catalog, event->number)->period;
    struct sample sample = {
        .time = time_of(record->tsc, hertz),
        .weight = MAX(period, 1) * event->multiplier,
        .count = 1,
        .event = event->number,
        .pid = record->pid,
        .tid = record->tid,
        .cpu = record->cpu,
        .stack = batch_add_stack(batch, &frame, 1),
    };
    tb6_name_sample(file, record->tsc, &sample);
    batch_add_sample(batch, &sample);
}

static void report_gap(struct tb6_source *source, const struct tb6_gap *gap, struct time_range time,
                       tbt_batch *batch)
{
    uint32_t stride = source->file.stride;
    uint64_t lost = MIN((gap->length + stride - 1) / stride, source->unaccounted);
    struct record loss = tb6_loss(&source->file, gap->is_zeroed ? LOSS_ZEROED : LOSS_CORRUPT,
                                  gap->offset, gap->length, lost);
    if (source->unaccounted == ABSENT)
        loss.loss.estimated = gap->length % stride != 0;
    else
        source->unaccounted -= lost;
    /* The neighbours may be of different CPUs, and then bound nothing. */
    if (time.first <= time.last) {
        loss.time = time.first;
        loss.loss.end_time = time.last;
    }
    batch_add_loss(batch, loss, "no whole sample records are there");
}

static void report_end(const struct tb6_source *source, tbt_batch *batch)
{
    const struct tb6_file *file = &source->file;
    uint64_t lost = source->unaccounted == ABSENT ? 0 : source->unaccounted;
    if (file->is_cut)
        batch_add_loss(batch, tb6_loss(file, LOSS_TRUNCATED, file->input->size, ABSENT, lost),
                       "the file ends before its last section does");
    else if (lost)
        batch_add_loss(batch, tb6_loss(file, LOSS_MISSING, ABSENT, ABSENT, lost),
                       "it has fewer samples than its directory says");
    size_t first = batch->records.count;
    if (source->owned_input)
        input_report_wrapper(source->owned_input, batch);
    for (size_t i = first; i < batch->records.count; i++)
        batch->records.items[i].loss.file = tb6_loss(file, LOSS_CORRUPT, 0, 0, 0).loss.file;
}

/* False at the end of the source. */
static bool give_sample(struct tb6_reader *reader, uint64_t hertz, tbt_batch *batch)
{
    struct tb6_source *source = reader->sources.items[reader->current];
    struct time_range time = {time_of(reader->walk.last_tsc, hertz), ABSENT};
    struct tb6_record record;
    struct tb6_gap gap;
    reader->walk.file = &source->file;
    bool has_record = tb6_walk_next(&reader->walk, &record, &gap);
    if (gap.length) {
        time.last = has_record ? time_of(record.tsc, hertz) : ABSENT;
        report_gap(source, &gap, time, batch);
    }
    /* A file that changes between the passes may bring an event that nobody announced. */
    if (!has_record)
        report_end(source, batch);
    else if (source->file.events[record.event].number)
        add_sample(&source->file, &record, hertz, batch);
    return has_record;
}

static tbt_status tb6_next(tbt_reader *base, tbt_batch **batch)
{
    struct tb6_reader *reader = (struct tb6_reader *)base;
    *batch = reader->opening;
    reader->opening = NULL;
    if (*batch || reader->current == reader->sources.count)
        return TBT_OK;

    TRY(reader_new_batch(base, BATCH_TRAITS, batch));
    uint64_t hertz = run_number(base->session->catalog, reader->run, PROPERTY_CPU_HZ);
    while (reader->current < reader->sources.count && !batch_is_full(*batch)) {
        if (give_sample(reader, hertz, *batch)) {
            reader->given++;
        } else {
            reader->current++;
            reader->walk = (struct tb6_walk){0};
        }
    }
    uint64_t block = reader->given / BATCH_SAMPLES;
    struct record watermark = {.kind = RECORD_WATERMARK, .run = reader->run, .time = ABSENT};
    if (reader->given < reader->counted)
        watermark.time = time_of(reader->earliest.items[block], hertz);
    if (watermark.time != ABSENT)
        batch_add_record(*batch, watermark, bytes_of(NULL, 0));
    return TBT_OK;
}

static void source_free(struct tb6_source *source)
{
    tb6_file_release(&source->file);
    input_free(source->owned_input);
    free(source);
}

static void tb6_release(tbt_reader *base)
{
    struct tb6_reader *reader = (struct tb6_reader *)base;
    ARRAY_EACH(source, &reader->sources)
        source_free(*source);
    ARRAY_RELEASE(&reader->sources);
    ARRAY_RELEASE(&reader->earliest);
    tbt_batch_free(reader->opening);
}

tbt_status tb6_reader_new(tbt_session *session, tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct tb6_reader), .next = tb6_next, .release = tb6_release};
    struct tb6_reader *made = reader_new(session, &ops, reader);
    if (!made)
        return session_out_of_memory(session);
    made->run = catalog_add_run(session->catalog, "tb6");
    TRY(reader_new_batch(*reader, BATCH_TRAITS, &made->opening));
    batch_announce_run(made->opening, made->run);
    return session_check(session);
}

static tbt_status note_record(struct tb6_reader *reader, struct tb6_file *file,
                              const struct tb6_record *record)
{
    struct catalog *catalog = file->session->catalog;
    if (reader->counted == 0) {
        catalog_run(catalog, reader->run)->id = hash_pair(record->tsc, record->address);
        if (record->is_usual)
            run_set(catalog, reader->run, PROPERTY_ARCHITECTURE, bytes_of_text("x86_64"));
    }
    if (!file->events[record->event].number) {
        tb6_guess_event(file, record->event);
        batch_add_loss(file->losses, tb6_loss(file, LOSS_HEADER, ABSENT, ABSENT, 0),
                       "the description of event %u is lost", record->event);
    }
    if (reader->counted++ % BATCH_SAMPLES == 0 && !ARRAY_PUSH(&reader->earliest, UINT64_MAX))
        return session_out_of_memory(file->session);
    *ARRAY_LAST(&reader->earliest) = MIN(*ARRAY_LAST(&reader->earliest), record->tsc);
    return TBT_OK;
}

static tbt_status count_samples(struct tb6_reader *reader, struct tb6_source *source)
{
    struct tb6_file *file = &source->file;
    struct tb6_walk walk = {.file = file};
    struct tb6_record record;
    struct tb6_gap gap;
    for (; tb6_walk_next(&walk, &record, &gap); source->samples++) {
        TRY(note_record(reader, file, &record));
        source->is_damaged |= gap.length > 0;
    }
    source->is_damaged |= gap.length > 0 || file->is_cut || source->samples != file->expected;
    source->unaccounted =
        file->expected == ABSENT ? ABSENT : file->expected - MIN(file->expected, source->samples);
    if (source->samples > file->expected)
        batch_add_loss(file->losses, tb6_loss(file, LOSS_STRAY, ABSENT, ABSENT, 0),
                       "it has %" PRIu64 " more samples than its directory says",
                       source->samples - file->expected);
    return session_check(file->session);
}

tbt_status tb6_reader_add(struct tb6_reader *reader, struct input *input, bool takes_over)
{
    struct tb6_source *source =
        ARRAY_RESERVE(&reader->sources, 1) ? calloc(1, sizeof *source) : NULL;
    if (!source) {
        input_free(takes_over ? input : NULL);
        return session_out_of_memory(reader->base.session);
    }
    source->file = (struct tb6_file){input, input->session, reader->run, .losses = reader->opening};
    source->owned_input = takes_over ? input : NULL;
    size_t losses = reader->opening->records.count;
    tbt_status status = tb6_file_load(&source->file);
    if (status != TBT_OK) {
        source_free(source);
        return status;
    }
    reader->sources.items[reader->sources.count++] = source;
    TRY(count_samples(reader, source));
    source->is_damaged |= reader->opening->records.count > losses;
    return TBT_OK;
}

tbt_status tb6_reader_finish(tbt_reader **reader)
{
    struct tb6_reader *made = (struct tb6_reader *)*reader;
    struct catalog *catalog = made->base.session->catalog;
    for (size_t i = made->earliest.count; i > 1; i--)
        made->earliest.items[i - 2] = MIN(made->earliest.items[i - 2], made->earliest.items[i - 1]);
    if (run_bytes(catalog, made->run, PROPERTY_RECORDER).length == 0)
        run_set(catalog, made->run, PROPERTY_RECORDER, bytes_of_text("VTune"));
    run_set(catalog, made->run, PROPERTY_CLOCK, bytes_of_text("tsc"));
    return stage_order(reader);
}
