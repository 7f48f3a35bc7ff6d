/* Counts samples and losses into the summary, and stops a strict job at damage. */
#include "libtrace/stages/audit.h"

#include <inttypes.h>

#include "libtrace/io/file.h"
#include "libtrace/model/loss.h"
#include "libtrace/model/weighing.h"
#include "libtrace/pipeline/format.h"

/* Past this many places, losses are only counted. */
enum {
    MOST_LISTED_LOSSES = 10000
};

struct audit {
    tbt_reader base;
    struct input_set inputs;
    uint64_t input_date;
    bool unit_is_fixed; /* see fix_unit in pipeline/reader.h */
    bool stopped;
    struct loss obstacle;
};

void input_set_release(struct input_set *inputs)
{
    ARRAY_EACH(input, &inputs->of)
        input_free(*input);
    ARRAY_RELEASE(&inputs->of);
}

static void report_totals(const struct read_totals *totals, tbt_report *summary)
{
    report_integer(summary, "samples", totals->samples);
    report_if_known(summary, "lost_samples",
                    totals->uncounted_places ? ABSENT : totals->counted_lost_samples);
    report_integer(summary, "damaged_places", totals->damaged_places);
    report_integer(summary, "repaired_places", totals->repaired_places);
    report_integer(summary, "estimated_places", totals->estimated_places);
    report_integer(summary, "uncounted_places", totals->uncounted_places);
    report_integer(summary, "counted_lost_samples", totals->counted_lost_samples);
    report_integer(summary, "recorder_lost_samples", totals->recorder_lost_samples);
}

static void count_damage(tbt_session *session, const struct record *record)
{
    const struct loss *loss = &record->loss;
    struct read_totals *totals = &session->totals;
    if (totals->damaged_places++ < MOST_LISTED_LOSSES) {
        loss_report(session->catalog, record, report_list(session->summary, "damage"));
        totals->last_cause = loss->detail;
        totals->last_was_killed = loss->kind == LOSS_UNFINISHED;
    }
    report_text(session->summary, "status", "damaged");
    totals->repaired_places += loss->repaired;
    totals->estimated_places += loss->estimated;
    if (loss->samples == ABSENT)
        totals->uncounted_places++;
    else
        totals->counted_lost_samples += loss->samples;
}

static void count_loss(tbt_session *session, const struct record *record)
{
    const struct loss *loss = &record->loss;
    if (loss->origin == LOSS_FOUND)
        count_damage(session, record);
    else if (loss->origin == LOSS_RECORDER)
        session->totals.recorder_lost_samples += loss->samples == ABSENT ? 0 : loss->samples;
    else if (session->totals.earlier_losses++ < MOST_LISTED_LOSSES)
        loss_report(session->catalog, record, report_list(session->summary, "earlier_losses"));
}

/* What came before the damage still goes out, since a pipe cannot be read again. */
static void stop_at(struct audit *audit, tbt_batch *batch, const struct record *record)
{
    audit->stopped = true;
    audit->obstacle = record->loss;
    batch->samples.count = record->position;
    batch->records.count = (size_t)(record - batch->records.items);
    batch->flags |= BATCH_FLUSH;
}

static void audit_batch(struct audit *audit, tbt_batch *batch)
{
    tbt_session *session = audit->base.session;
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_RUN) {
            struct run *run = catalog_run(session->catalog, record->run);
            run->input_date = audit->input_date;
            run->input_name = catalog_intern_text(session->catalog, audit->base.name);
        }
        if (record->kind != RECORD_LOSS)
            continue;
        if (!record->loss.file && record->loss.origin != LOSS_EARLIER)
            record->loss.file = catalog_intern_text(session->catalog, audit->base.name);
        count_loss(session, record);
        if (record->loss.origin == LOSS_FOUND &&
            (!session->settings.salvage || session_is_winding_down(session))) {
            stop_at(audit, batch, record);
            break;
        }
    }
    if (audit->unit_is_fixed)
        weighing_check_batch(batch);
    else
        weighing_note_batch(batch);
    struct read_totals *totals = &session->totals;
    totals->samples += batch_sample_count(batch);
    report_totals(totals, session->summary);
    if (batch->samples.count && !totals->has_samples)
        report_if_known(session->summary, "start_ns", batch_time_range(batch).first);
    totals->has_samples |= batch->samples.count > 0;
}

static tbt_status fail_at_obstacle(struct audit *audit)
{
    tbt_session *session = audit->base.session;
    session_defer_interrupt(session, false);
    TRY(session_check(session));
    const struct loss *obstacle = &audit->obstacle;
    struct buffer place = {0};
    if (obstacle->offset != ABSENT)
        buffer_printf(&place, " at byte %" PRIu64, obstacle->offset);
    tbt_status status = session_fail(
        session, TBT_DAMAGED, "%s: damaged%s: %s%s; run 'tbtool salvage' on it, or add --salvage",
        catalog_text(session->catalog, obstacle->file), buffer_text(&place),
        catalog_text(session->catalog, obstacle->detail),
        obstacle->repaired ? "; it can be repaired without loss" : "");
    buffer_release(&place);
    return status;
}

static tbt_status collect_wrapper_damage(struct audit *audit, tbt_batch **batch)
{
    TRY(reader_new_batch(&audit->base, 0, batch));
    ARRAY_EACH(input, &audit->inputs.of) {
        /* A wrapper's checksum is at its end, which the format need not have reached. */
        while ((*input)->size == ABSENT && input_peek(*input, 1).length)
            input_take(*input, input_buffered(*input).length);
        input_report_wrapper(*input, *batch);
    }
    if (batch_is_empty(*batch) && !batch_failed(*batch)) {
        tbt_batch_free(*batch);
        *batch = NULL;
    }
    return TBT_OK;
}

static void note_size(struct audit *audit)
{
    if (audit->inputs.of.count == 0)
        return;
    const struct input *input = audit->inputs.of.items[0];
    tbt_session *session = audit->base.session;
    session->totals.size += input->size == ABSENT ? input->offset : input->size;
    report_integer(session->summary, "size", session->totals.size);
}

static tbt_status audit_next(tbt_reader *reader, tbt_batch **batch)
{
    struct audit *audit = (struct audit *)reader;
    if (audit->stopped)
        return fail_at_obstacle(audit);
    tbt_session *session = reader->session;
    session_defer_interrupt(session,
                            audit->inputs.of.count > 0 && audit->inputs.of.items[0]->is_pipe);
    TRY(tbt_reader_next(reader->source, batch));
    if (!*batch && session_is_winding_down(session)) {
        audit->stopped = true;
        return reader_new_batch(reader, BATCH_FLUSH, batch);
    }
    if (!*batch)
        TRY(collect_wrapper_damage(audit, batch));
    if (*batch) {
        audit_batch(audit, *batch);
    } else {
        session_defer_interrupt(session, false);
        note_size(audit);
    }
    return TBT_OK;
}

static void audit_release(tbt_reader *reader)
{
    input_set_release(&((struct audit *)reader)->inputs);
}

static tbt_status audit_recall_tally(tbt_reader *reader, struct tally *tally, bool *recalled)
{
    return reader_recall_tally(reader->source, tally, recalled);
}

static void audit_narrow(tbt_reader *reader, struct time_range range)
{
    reader_narrow(reader->source, range);
}

static void audit_forgo_stacks(tbt_reader *reader)
{
    reader_forgo_stacks(reader->source);
}

static void audit_fix_unit(tbt_reader *reader)
{
    ((struct audit *)reader)->unit_is_fixed = true;
}

/* Of several inputs, the first gives the summary its file and format. */
static void begin_summary(const tbt_reader *reader)
{
    struct read_totals *totals = &reader->session->totals;
    tbt_report *summary = reader->session->summary;
    if (totals->has_input)
        return;
    totals->has_input = true;
    report_text(summary, "file", reader->name);
    report_text(summary, "format", reader->format->name);
    report_text(summary, "status", "sound");
    report_boolean(summary, "checksums", reader->format->flags & FORMAT_CHECKSUMS);
    report_totals(totals, summary);
    report_list(summary, "damage");
    report_list(summary, "earlier_losses");
}

static uint64_t date_of(const struct input_set *inputs, const char *name)
{
    struct stat file;
    int status =
        inputs->of.count ? fstat(inputs->of.items[0]->descriptor, &file) : stat(name, &file);
    return status == 0 && (S_ISREG(file.st_mode) || S_ISDIR(file.st_mode)) ? file_date(file.st_mtim)
                                                                           : 0;
}

tbt_status stage_audit(tbt_reader **reader, struct input_set *inputs)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct audit),
        .next = audit_next,
        .release = audit_release,
        .recall_tally = audit_recall_tally,
        .narrow = audit_narrow,
        .forgo_stacks = audit_forgo_stacks,
        .fix_unit = audit_fix_unit,
    };
    struct audit *audit = stage_new(reader, &ops, 0);
    if (!audit)
        return session_out_of_memory((*reader)->session);
    audit->base.keeps_rows = !audit->base.session->settings.salvage;
    audit->input_date = date_of(inputs, audit->base.name);
    audit->inputs = *inputs;
    *inputs = (struct input_set){0};
    begin_summary(*reader);
    return TBT_OK;
}

tbt_status audit_require_survivors(const tbt_reader *reader)
{
    const struct read_totals *totals = &reader->session->totals;
    const char *cause = catalog_text(reader->session->catalog, totals->last_cause);
    if (!*cause || totals->samples > 0 || reader->format->flags & FORMAT_NO_SAMPLES)
        return TBT_OK;
    return session_fail(
        reader->session, TBT_UNUSABLE,
        "%s: nothing can be recovered, as no whole sample is left: %s%s", reader->name, cause,
        totals->last_was_killed ? " (recorders buffer samples, so a short killed run may hold none)"
                                : "");
}
