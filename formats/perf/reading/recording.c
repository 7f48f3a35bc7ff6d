/* Reads the records of one recording. */
#include "formats/perf/reading/recording.h"

#include "formats/perf/reading/live_clock.h"
#include "formats/perf/reading/rotation.h"
#include "formats/perf/repair/header_reader.h"
#include "formats/perf/repair/mender.h"
#include "formats/perf/structure/identity.h"
#include "formats/perf/structure/notes.h"
#include "formats/perf/structure/shapes.h"
#include "libtrace/model/loss.h"

static struct time_range declared_times(const struct perf_run *run)
{
    struct bytes feature =
        feature_get(&run->header.features, run->session->catalog, FEATURE_SAMPLE_TIME);
    struct cursor cursor = cursor_over(feature, run->header.layout.order);
    struct time_range range = {.first = cursor_u64(&cursor)};
    range.last = cursor_u64(&cursor);
    return range.first > 0 && range.first <= range.last ? range : NO_TIME_RANGE;
}

static void drop_discordant_features(struct perf_run *run, tbt_batch *batch)
{
    struct perf_header *header = &run->header;
    if (!features_reconcile(&header->features, run->session->catalog, &header->layout) ||
        header->is_rebuilt)
        return;
    struct record loss = loss_found(LOSS_HEADER, ABSENT, ABSENT);
    loss.loss.samples = 0;
    batch_add_loss(batch, loss, "a feature contradicts the others, and was left out");
}

tbt_status recording_begin(struct recording *recording, struct input *input, struct input *witness,
                           tbt_batch *batch)
{
    *recording = (struct recording){
        .run = {.session = input->session, .input_name = input->name, .is_stale = true},
        .plausibility = FRESH_PLAUSIBILITY};
    struct perf_header *header = &recording->run.header;
    TRY(header_read(input, witness, header, batch));
    recording->samples.has_gap = header->start_is_lost;
    recording->walker = (struct walker){.input = input,
                                        .layout = &header->layout,
                                        .end = header->data_end,
                                        .is_lost = header->start_is_lost};
    recording->repeats.surplus = header->surplus_data;
    ARRAY_EACH(event, &header->layout.events)
        recording->has_counters |= (event->attr.sample_type & SAMPLE_READ) != 0;
    drop_discordant_features(&recording->run, batch);
    recording->plausibility.declared = declared_times(&recording->run);
    /* A round in one of directory mode's files promises nothing about the others. */
    recording->context.ignores_rounds = header->features.of[FEATURE_DIRECTORY] != 0;
    if (!header->is_pipe)
        perf_run_publish(&recording->run, batch);
    return TBT_OK;
}

void recording_release(struct recording *recording)
{
    perf_run_release(&recording->run);
    inflater_release(&recording->inflater);
    sample_decoder_release(&recording->samples);
    repeats_release(&recording->repeats);
    counter_order_release(&recording->counters);
    buffer_release(&recording->mended);
}

void recording_continue_in(struct recording *recording, struct input *input)
{
    inflater_release(&recording->inflater);
    recording->walker =
        (struct walker){.input = input, .layout = &recording->run.header.layout, .end = ABSENT};
    recording->context.ignores_rounds = true;
    recording->plausibility.previous_time = ABSENT;
    recording->has_skipped = recording->was_cut = false;
}

/* Damage at this place, after the latest sample. */
static struct record loss_here(struct recording *recording, enum loss_kind kind, uint64_t offset,
                               uint64_t length)
{
    struct record loss = loss_found(kind, offset, length);
    loss.run = recording->run.number;
    loss.time = recording->plausibility.previous_time;
    loss.loss.file =
        catalog_intern_text(recording->run.session->catalog, recording->walker.input->name);
    return loss;
}

static void estimate(const struct recording *recording, struct record *loss, uint64_t length,
                     uint64_t sample_size)
{
    if (recording->sample_count)
        sample_size = recording->sample_bytes / recording->sample_count;
    if (sample_size == 0 || recording->has_compressed)
        return;
    loss->loss.samples = (length + sample_size / 2) / sample_size;
    loss->loss.estimated = true;
}

static void report_omission(struct recording *recording, tbt_batch *batch)
{
    if (recording->omission.detail)
        batch_add_loss(batch, recording->omission.loss, "%s", recording->omission.detail);
    recording->omission.detail = NULL;
}

static void omit(struct recording *recording, const struct perf_record *record, enum loss_kind kind,
                 const char *detail, tbt_batch *batch)
{
    struct omission *omission = &recording->omission;
    if (omission->detail != detail) {
        report_omission(recording, batch);
        *omission =
            (struct omission){loss_here(recording, kind, recording->walker.offset, 0), detail};
        omission->loss.loss.samples = 0;
        omission->loss.loss.repaired = kind == LOSS_DUPLICATE;
    }
    omission->loss.loss.length += record->length;
    omission->loss.loss.samples += kind != LOSS_DUPLICATE;
}

static void report_record(struct recording *recording, const struct perf_record *record,
                          struct mending mending, tbt_batch *batch)
{
    struct record loss =
        loss_here(recording, LOSS_CORRUPT, recording->walker.offset, record->length);
    loss.loss.samples = 0;
    report_omission(recording, batch);
    batch_add_loss(batch, loss, "%s; it was %s", mending.fault,
                   mending.is_dropped ? "left out" : "mended");
}

static bool admit_counters(struct recording *recording, const struct perf_record *record,
                           struct bytes following, tbt_batch *batch)
{
    enum counter_verdict verdict =
        counters_judge(&recording->counters, &recording->run.header.layout, record, following);
    batch->failed |= recording->counters.failed;
    if (verdict == COUNTERS_FELL && !recording->has_fallen_counter)
        report_record(recording, record,
                      (struct mending){"a group's counter runs backwards", false}, batch);
    recording->has_fallen_counter = verdict == COUNTERS_FELL;
    if (verdict <= COUNTERS_FELL)
        return true;
    if (verdict == COUNTERS_OUT_OF_ORDER)
        omit(recording, record, LOSS_REORDERED, "samples of a counter group are out of order",
             batch);
    else
        omit(recording, record, LOSS_IMPLAUSIBLE, "a sample's counters are impossible", batch);
    sample_decoder_skip(&recording->samples);
    return false;
}

/* A stream's features come one by one, so each is held against those before it. */
static bool feature_is_discordant(struct perf_run *run, struct bytes body)
{
    struct cursor cursor = cursor_over(body, run->header.layout.order);
    unsigned feature = (unsigned)cursor_u64(&cursor);
    return !feature_agrees(feature, cursor_rest(&cursor), &run->header.features,
                           run->session->catalog, &run->header.layout);
}

/* For a record that is not a sample, but may turn out to be one. */
static bool admit_other(struct recording *recording, struct perf_record *record, tbt_batch *batch)
{
    const struct perf_header *header = &recording->run.header;
    if (record->type == TYPE_ATTR && recording->walker.offset < header->preamble_end)
        return false;
    struct mending mending =
        record_mend(header, record, recording->plausibility.previous_time, &recording->mended);
    batch->failed |= recording->mended.failed;
    if (record->type == TYPE_FEATURE && !mending.is_dropped &&
        feature_is_discordant(&recording->run, record->body))
        mending = (struct mending){"a feature contradicts the others", true};
    if (mending.fault)
        report_record(recording, record, mending, batch);
    return !mending.is_dropped &&
           (record->type != TYPE_ATTR || recording->walker.offset >= header->preamble_end);
}

/* A file that goes on from another is the same run, and its counters run on from there. */
static void join_siblings(struct recording *recording, uint64_t first_time, tbt_batch *batch)
{
    struct perf_run *run = &recording->run;
    struct catalog *catalog = run->session->catalog;
    uint32_t sibling =
        rotation_find_sibling(run, first_time, recording->plausibility.declared.last);
    if (!sibling)
        return;
    catalog_run(catalog, run->number)->id = catalog_run(catalog, sibling)->id;
    run->has_own_id = true;
    batch_announce_run(batch, run->number);
    if (catalog_run(catalog, sibling)->stretch.first_time < first_time)
        sample_decoder_skip(&recording->samples);
}

static void take_sample(struct recording *recording, const struct perf_record *record,
                        const struct bytes *following, tbt_batch *batch)
{
    struct perf_run *run = &recording->run;
    const struct perf_layout *layout = &run->header.layout;
    recording->plausibility.watermark = recording->context.watermark;
    if (recording->sample_count == 0)
        recording->plausibility.may_be_converted = run->has_own_id;
    const char *fault = plausibility_judge(&recording->plausibility, layout, record, following);
    if (fault) {
        report_omission(recording, batch);
        struct record loss =
            loss_here(recording, LOSS_IMPLAUSIBLE, recording->walker.offset, record->length);
        loss.loss.samples = 1;
        batch_add_loss(batch, loss, "a sample's %s is impossible", fault);
        return;
    }
    if (record->sample.read.length && !admit_counters(recording, record, *following, batch))
        return;
    if (recording->omission.detail)
        report_omission(recording, batch);
    if (!run->has_own_id && run->number)
        join_siblings(recording, record->time, batch);
    sample_decode(&recording->samples, layout, record, batch);
    stack_job_add(recording->job, record, layout->order);
    recording->sample_count++;
    recording->sample_bytes += record->length;
    if (record->time != ABSENT)
        recording->context.latest_time = MAX(recording->context.latest_time, record->time);
    if (!run->has_own_id && !batch->failed) {
        stack_job_do(recording->job);
        catalog_run(run->session->catalog, run->number)->id =
            identity_derive(layout, batch, ARRAY_LAST(&batch->samples));
        run->has_own_id = true;
        batch_announce_run(batch, run->number);
    }
}

static void forget_order(struct recording *recording)
{
    repeats_release(&recording->repeats);
    counter_order_release(&recording->counters);
    recording->repeats = (struct repeats){0};
    recording->counters = (struct counter_order){0};
}

static inline void take_record(struct recording *recording, struct perf_record *record,
                               const struct bytes *following, tbt_batch *batch)
{
    const struct perf_header *header = &recording->run.header;
    if (record->type != TYPE_SAMPLE && !admit_other(recording, record, batch))
        return;
    if (header->is_pipe && record->type == TYPE_SAMPLE && header->layout.events.count == 1)
        sample_mend_lone_id(&header->layout, record);
    if (is_seam(record->type, record->body))
        forget_order(recording);
    if (repeats_judge(&recording->repeats, &header->layout, record, following)) {
        omit(recording, record, LOSS_DUPLICATE, "records are repeated, and were taken once", batch);
        return;
    }
    if (record->type != TYPE_SAMPLE && perf_run_absorb(&recording->run, record))
        return;
    /* Publishing walks all events, and a stream may name each in a record of its own. */
    if (recording->run.is_stale && (record->type != TYPE_EVENT_UPDATE || !recording->run.number))
        perf_run_publish(&recording->run, batch);
    if (record->type == TYPE_SAMPLE)
        take_sample(recording, record, following, batch);
    else
        context_decode(&recording->context, &recording->run, record, batch);
}

static void inflate(struct recording *recording, struct bytes record, uint64_t offset,
                    tbt_batch *batch)
{
    struct perf_run *run = &recording->run;
    recording->has_compressed = true;
    enum inflation result =
        inflater_feed(&recording->inflater, record, &run->header.layout, run->session);
    if (result == INFLATION_GOOD) {
        recording->has_skipped = false;
    } else if (!recording->has_skipped) {
        recording->has_skipped = true;
        batch_add_loss(batch, loss_here(recording, LOSS_CORRUPT, offset, ABSENT),
                       "%s; all that -z compressed is one stream without checksums, which past "
                       "damage decodes to wrong samples, so the rest of it cannot be trusted",
                       result == INFLATION_DAMAGED ? "a compressed record is damaged"
                                                   : "compressed records follow the damage");
    }
}

static void take_hole(struct recording *recording, const struct hole *hole, tbt_batch *batch)
{
    const struct perf_layout *layout = &recording->run.header.layout;
    report_omission(recording, batch);
    if (hole->kind == LOSS_TRUNCATED) {
        struct cursor cut = cursor_over(hole->cut, layout->order);
        if (type_is_compressed(cursor_u32(&cut)))
            inflate(recording, hole->cut, hole->offset, batch);
        recording->was_cut = true;
        recording->walker.offset = hole->offset;
        return;
    }
    if (hole->length == 0)
        return;
    struct record loss = loss_here(recording, hole->kind, hole->offset, hole->length);
    if (hole->kind == LOSS_STRAY) {
        loss.loss.samples = 0;
        loss.loss.repaired = true;
        batch_add_loss(batch, loss, "text stands among the records, as from 2>&1");
        return;
    }
    struct perf_record next;
    bool has_next =
        record_parse(layout, input_buffered(recording->walker.input), &next) == VERDICT_VALID &&
        next.type == TYPE_SAMPLE;
    if (has_next && (loss.time == ABSENT || next.time >= loss.time))
        loss.loss.end_time = next.time;
    estimate(recording, &loss, hole->length, has_next ? next.length : 0);
    batch_add_loss(batch, loss, "%s",
                   hole->kind == LOSS_ZEROED ? "records were overwritten with zeros"
                   : hole->lacks_returns     ? "a record is cut short at a line feed, as by a "
                                               "text-mode transfer that turns CR LF into LF"
                                             : "these bytes are not records");
    recording->repeats.follows_hole = true;
    inflater_break(&recording->inflater);
    sample_decoder_skip(&recording->samples);
}

static void report_end(struct recording *recording, tbt_batch *batch)
{
    struct perf_header *header = &recording->run.header;
    uint64_t end = recording->walker.input->offset;
    uint64_t offset = recording->was_cut ? recording->walker.offset : end;
    struct record loss = loss_here(recording, LOSS_TRUNCATED, offset, end - offset);
    if (header->is_unfinished) {
        loss.loss.kind = LOSS_UNFINISHED;
        batch_add_loss(batch, loss, "the recorder was killed, or is still running%s",
                       recording->was_cut ? ", and the last record is cut" : "");
    } else if (header->missing_data) {
        loss.loss.length += header->missing_data;
        estimate(recording, &loss, loss.loss.length, 0);
        batch_add_loss(batch, loss, "the file ends before its data does");
    } else if (recording->was_cut || inflater_following(&recording->inflater).length) {
        batch_add_loss(batch, loss, "the data ends in the middle of a record");
    }
    header->is_unfinished = false;
    header->missing_data = 0;
}

enum walk recording_fill(struct recording *recording, struct stack_job *job)
{
    const struct perf_layout *layout = &recording->run.header.layout;
    enum walk step = WALK_RECORD;
    tbt_batch *batch = job->batch;
    recording->job = job;
    batch->failed |= !ARRAY_RESERVE(&batch->samples, recording->last_rows);
    /* Stack memory fills the bytes at once, and would be copied each time that they grow. */
    if (recording->filled_bytes)
        buffer_reserve(&batch->bytes, BATCH_BYTES + LARGEST_RECORD);
    while (step <= WALK_HOLE && !batch_is_full(batch) && !stack_job_is_full(job) &&
           recording->run.session->status == TBT_OK) {
        struct perf_record record;
        struct hole hole;
        if (recording->has_compressed && inflater_next(&recording->inflater, layout, &record)) {
            struct bytes following = inflater_following(&recording->inflater);
            take_record(recording, &record, &following, batch);
            continue;
        }
        /* A live recorder is not waited for. */
        if (recording->has_counters && !recording->walker.input->is_pipe)
            input_peek(recording->walker.input, COUNTERS_LOOK_AHEAD);
        step = walker_next(&recording->walker, &record, &hole);
        if (step == WALK_HOLE)
            take_hole(recording, &hole, batch);
        else if (step == WALK_RECORD && type_is_compressed(record.type))
            inflate(recording, record.whole, recording->walker.offset, batch);
        else if (step == WALK_RECORD)
            take_record(recording, &record, &recording->walker.following, batch);
    }
    recording->last_rows = batch->samples.count;
    recording->filled_bytes = batch->bytes.length >= BATCH_BYTES;
    if (batch->samples.count && !recording->has_given_rows && recording->run.header.is_pipe &&
        recording->walker.input->is_pipe)
        live_clock_supply(&recording->run, batch_time_range(batch).last, batch);
    recording->has_given_rows |= batch->samples.count > 0;
    batch->failed |= recording->repeats.failed;
    if (step >= WALK_END) {
        report_omission(recording, batch);
        perf_run_publish(&recording->run, batch);
        if (recording->plausibility.seen.last != ABSENT)
            catalog_run(recording->run.session->catalog, recording->run.number)->stretch.last_time =
                recording->plausibility.seen.last;
        /* After a hole, the header's time range need not cover all that came back. */
        if (!recording->samples.has_gap)
            run_set_number(recording->run.session->catalog, recording->run.number,
                           PROPERTY_TIMES_READ, times_digest(recording->plausibility.seen));
        batch_announce_run(batch, recording->run.number);
        report_end(recording, batch);
    }
    return step == WALK_HOLE ? WALK_RECORD : step;
}
