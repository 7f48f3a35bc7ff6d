/* The stage that carries out the verdicts. */
#include "libtrace/stages/thinning/thin.h"

#include "libtrace/model/timeline.h"
#include "libtrace/stages/order/order.h"
#include "libtrace/stages/thinning/chains.h"
#include "libtrace/stages/thinning/plan.h"
#include "libtrace/stages/thinning/totals.h"
#include "libtrace/stages/thinning/verdict.h"

struct sieve {
    tbt_reader base;
    struct row_survey *survey;
    struct thinning_goal goal;
    struct notes verdicts;
    const struct note *verdict; /* the next one */
    struct grid_result result;
    struct omitted omitted;
    uint64_t rows;
    uint64_t kept;
    bool has_finished;
};

static void move_row(tbt_batch *batch, struct sample *row, const struct note *verdict)
{
    if (row->shape == SHAPE_END) {
        row->time = verdict->end;
        return;
    }
    if (!(row->marks & MARK_TRUE_TIMES)) {
        struct row_detail *detail = batch_own_detail(batch, row);
        detail->true_start = verdict_truth(verdict).first;
        detail->true_end = verdict_truth(verdict).last;
    }
    row->marks |= MARK_WIDENED;
    row->time = verdict->time;
    row->weight = row->shape == SHAPE_SPAN ? verdict->end - verdict->time : row->weight;
}

static void sift(struct sieve *sieve, tbt_batch *batch)
{
    ARRAY_EACH(row, &batch->samples) {
        uint64_t number = sieve->rows++;
        bool stays = sieve->goal.rows == ABSENT || survey_exempts(batch, row);
        for (; sieve->verdict && sieve->verdict->track == number; stays = true) {
            if (verdict_moves(sieve->verdict))
                move_row(batch, row, sieve->verdict);
            sieve->verdict = notes_next(&sieve->verdicts);
        }
        if (stays)
            bulk_omit_from_row(&sieve->survey->bulk, &sieve->goal.omissions, batch, row, number,
                               &sieve->omitted);
        else
            row->count = 0;
        sieve->kept += row->count && row->shape != SHAPE_SAMPLE;
    }
    batch_remove_uncounted(batch);
    bulk_omit_records(&sieve->survey->bulk, &sieve->goal.omissions, batch, &sieve->omitted);
}

static void report(const struct sieve *sieve)
{
    tbt_session *session = sieve->base.session;
    tbt_report *thinned = report_object(session->summary, "thinned");
    report_integer(thinned, "events", sieve->rows - sieve->survey->sample_rows);
    report_integer(thinned, "kept", sieve->kept);
    report_integer(thinned, "exact_from_ns", sieve->result.exact_from);
    report_integer(thinned, "widened_spans", sieve->result.widened);
    report_integer(thinned, "trimmed_spans", sieve->result.trimmed);
    report_real(thinned, "misplaced_share", sieve->result.misplaced);
    bulk_announce(&sieve->omitted, session, report_object(thinned, "left_out"));
}

static tbt_status sieve_next(tbt_reader *reader, tbt_batch **batch)
{
    struct sieve *sieve = (struct sieve *)reader;
    const struct row_survey *survey = sieve->survey;
    TRY(tbt_reader_next(reader->source, batch));
    if (*batch)
        sift(sieve, *batch);
    if (*batch || sieve->has_finished)
        return session_check(survey->session);
    sieve->has_finished = true;
    report(sieve);
    /* What has been thinned before no longer has the true totals, but may still carry them. */
    bool was_thinned = survey->bulk.bytes[CONTENT_TOTALS] || survey->inexact_below;
    if (sieve->goal.rows >= survey_thinnable_rows(survey) || was_thinned || !survey->json_run)
        return TBT_OK;
    TRY(reader_new_batch(reader, BATCH_TIMELINE, batch));
    totals_add_piece(survey, sieve->result.exact_from, sieve->goal.totals_room, *batch);
    return TBT_OK;
}

static void sieve_release(tbt_reader *reader)
{
    notes_release(&((struct sieve *)reader)->verdicts);
}

/* Writers ask for the factor before the first row. */
static void note_factor(struct catalog *catalog, double factor)
{
    ARRAY_EACH(event, &catalog->events) {
        if (event->flags & EVENT_TIMELINE && !(event->flags & EVENT_TRACE) && factor > 1)
            event->factor = MAX(event->factor, 1.0) * factor;
    }
}

tbt_status thinning_open(struct tape *tape, struct row_survey *survey,
                         const struct thinning_goal *goal, tbt_session *session,
                         tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct sieve), .next = sieve_next, .release = sieve_release};
    TRY(replay_open(tape, session, (struct tape_visitor){0}, reader));
    struct sieve *sieve = stage_new(reader, &ops, 0);
    if (!sieve)
        return session_out_of_memory(session);
    sieve->survey = survey;
    sieve->goal = *goal;
    sieve->verdicts.session = survey->session;
    sieve->result.exact_from = survey->inexact_below;
    if (goal->rows == ABSENT)
        return TBT_OK;
    note_factor(session->catalog,
                (double)survey_thinnable_rows(survey) / (double)MAX(goal->rows, 1));
    TRY(plan_verdicts(survey, goal->rows, goal->is_strict, &sieve->verdicts, &sieve->result));
    notes_rewind(&sieve->verdicts);
    sieve->verdict = notes_next(&sieve->verdicts);
    /* Widening moves spans past the rows of other threads. And of spans that start together,
     * Perfetto takes the first in the file as the outer one. */
    sieve->base.traits &= ~(unsigned)STREAM_ORDERED;
    bool needs_order = tape->traits & STREAM_ORDERED || sieve->result.needs_order;
    return needs_order ? stage_order(reader) : TBT_OK;
}

tbt_status thinning_prepare(struct row_survey *survey)
{
    TRY(survey_finish(survey));
    return chains_rank(survey);
}
