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
    bool stopped;
    struct loss obstacle;
};

void input_set_release(struct input_set *inputs)
{
    ARRAY_EACH(input, &inputs->of)
        input_free(*input);
    ARRAY_RELEASE(&inputs->of);
}

static void count_loss(tbt_session *session, const struct record *record)
{
    const struct loss *loss = &record->loss;
    tbt_report *summary = session->summary;
    if (loss->origin == LOSS_RECORDER) {
        report_increase(summary, "recorder_lost_samples",
                        loss->samples == ABSENT ? 0 : loss->samples);
        return;
    }
    tbt_report *list =
        report_list(summary, loss->origin == LOSS_FOUND ? "damage" : "earlier_losses");
    if (tbt_report_count(list) < MOST_LISTED_LOSSES)
        loss_report(session->catalog, record, list);
    if (loss->origin != LOSS_FOUND)
        return;
    report_text(summary, "status", "damaged");
    report_increase(summary, "damaged_places", 1);
    report_increase(summary, "repaired_places", loss->repaired);
    report_increase(summary, "uncounted_places", loss->samples == ABSENT);
    report_increase(summary, "estimated_places", loss->estimated);
    report_increase(summary, "counted_lost_samples", loss->samples == ABSENT ? 0 : loss->samples);
    bool is_known = tbt_report_integer(tbt_report_get(summary, "uncounted_places")) == 0;
    report_if_known(summary, "lost_samples",
                    is_known ? tbt_report_integer(tbt_report_get(summary, "counted_lost_samples"))
                             : ABSENT);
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
        if (record->kind == RECORD_RUN)
            catalog_run(session->catalog, record->run)->input_date = audit->input_date;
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
    weighing_note_batch(batch);
    report_increase(session->summary, "samples", batch_sample_count(batch));
    if (batch->samples.count && !tbt_report_get(session->summary, "start_ns"))
        report_if_known(session->summary, "start_ns", batch_time_range(batch).first);
}

static tbt_status fail_at_obstacle(struct audit *audit)
{
    tbt_session *session = audit->base.session;
    session->defers_interrupt = false;
    TRY(session_check(session));
    const struct loss *obstacle = &audit->obstacle;
    struct buffer place = {0};
    if (obstacle->offset != ABSENT)
        buffer_printf(&place, " at byte %" PRIu64, obstacle->offset);
    tbt_status status = session_fail(
        session, TBT_DAMAGED, "%s: damaged%s: %s; run 'tbtool salvage' on it, or add --salvage",
        catalog_text(session->catalog, obstacle->file), buffer_text(&place),
        obstacle->repaired ? "it can be repaired without loss"
                           : catalog_text(session->catalog, obstacle->detail));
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
    report_increase(audit->base.session->summary, "size",
                    input->size == ABSENT ? input->offset : input->size);
}

static tbt_status audit_next(tbt_reader *reader, tbt_batch **batch)
{
    struct audit *audit = (struct audit *)reader;
    if (audit->stopped)
        return fail_at_obstacle(audit);
    tbt_session *session = reader->session;
    session->defers_interrupt = audit->inputs.of.count > 0 && audit->inputs.of.items[0]->is_pipe;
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
        session->defers_interrupt = false;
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

static void begin_summary(tbt_report *summary, const tbt_reader *reader)
{
    static const char *const counts[] = {
        "samples",          "lost_samples",     "damaged_places",       "repaired_places",
        "estimated_places", "uncounted_places", "counted_lost_samples", "recorder_lost_samples"};
    if (tbt_report_get(summary, "status"))
        return;
    report_text(summary, "file", reader->name);
    report_text(summary, "format", reader->format->name);
    report_text(summary, "status", "sound");
    report_boolean(summary, "checksums", reader->format->flags & FORMAT_CHECKSUMS);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        report_integer(summary, counts[i], 0);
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
    };
    struct audit *audit = stage_new(reader, &ops, 0);
    if (!audit)
        return session_out_of_memory((*reader)->session);
    audit->input_date = date_of(inputs, audit->base.name);
    audit->inputs = *inputs;
    *inputs = (struct input_set){0};
    begin_summary(audit->base.session->summary, *reader);
    return TBT_OK;
}

tbt_status audit_require_survivors(const tbt_reader *reader)
{
    const tbt_report *summary = reader->session->summary;
    const tbt_report *places = tbt_report_get(summary, "damage");
    const tbt_report *last = tbt_report_at(places, tbt_report_count(places) - 1);
    const char *cause = tbt_report_text(tbt_report_get(last, "detail"));
    if (!cause || tbt_report_integer(tbt_report_get(summary, "samples")) > 0 ||
        reader->format->flags & FORMAT_NO_SAMPLES)
        return TBT_OK;
    const char *kind = tbt_report_text(tbt_report_get(last, "kind"));
    bool was_killed = kind && strcmp(kind, "unfinished") == 0;
    return session_fail(
        reader->session, TBT_UNUSABLE,
        "%s: nothing can be recovered, as no whole sample is left: %s%s", reader->name, cause,
        was_killed ? " (recorders buffer samples, so a short killed run may hold none)" : "");
}
