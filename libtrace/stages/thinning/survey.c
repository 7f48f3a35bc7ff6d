/* From rows to notes. */
#include "libtrace/stages/thinning/survey.h"

#include "libtrace/model/timeline.h"
#include "libtrace/stages/timeline/flatten.h"

#define SURVEY_NOTES(survey)                                                                      \
    {                                                                                             \
        &(survey)->threads, &(survey)->counters, &(survey)->instants.notes,                       \
            &(survey)->asyncs.notes, &(survey)->flows.notes, &(survey)->halves, &(survey)->chains \
    }

void survey_init(struct row_survey *survey, tbt_session *session)
{
    *survey = (struct row_survey){.session = session, .time = NO_TIME_RANGE};
    struct notes *all[] = SURVEY_NOTES(survey);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        all[i]->session = session;
}

void survey_release(struct row_survey *survey)
{
    struct notes *all[] = SURVEY_NOTES(survey);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        notes_release(all[i]);
    ARRAY_RELEASE(&survey->names);
    bulk_release(&survey->bulk);
}

bool survey_exempts(const tbt_batch *batch, const struct sample *row)
{
    return row->shape == SHAPE_SAMPLE || row->shape == SHAPE_STATE || row->time == ABSENT ||
           json_is_profile(batch, row) || row_carried_kind(batch, row);
}

static void add_span(struct row_survey *survey, const struct note *span)
{
    uint64_t length = span->end - span->time;
    bool is_unfinished = note_is_unfinished(span);
    struct name_total *total = &survey->names.items[span->name];
    total->spans++;
    total->time += is_unfinished ? 0 : MIN(length, UINT64_MAX - total->time);
    histogram_add(&survey->span_ranks, survey_span_rank(survey, span),
                  span->end_row == ABSENT ? 1 : 2);
    notes_add(&survey->threads, span);
}

/* Each series of a counter has peaks of its own. */
static void add_counter(struct row_survey *survey, const tbt_batch *batch, const struct sample *row,
                        struct note note)
{
    uint64_t chain = row_chain(batch, row);
    uint64_t before = survey->counters.count;
    struct json series = json_series_of(batch, row);
    for (struct bytes name; json_next_series(&series, &name, &note.value);) {
        note.track = hash_bytes(chain, name);
        notes_add(&survey->counters, &note);
    }
    note.track = chain;
    note.value = row_detail(batch, row)->value;
    if (survey->counters.count == before)
        notes_add(&survey->counters, &note);
    survey->counter_rows++;
}

/* The steps and the nested parts of an async event have names of their own, but the same id. */
static uint64_t async_chain(const tbt_batch *batch, const struct sample *row)
{
    struct sample nameless = *row;
    nameless.stack = 0;
    return row_chain(batch, &nameless);
}

static void add_row(struct row_survey *survey, const tbt_batch *batch, const struct sample *row,
                    struct note *note)
{
    if (row->shape == SHAPE_SPAN) {
        note->track = row_thread(batch, row);
        add_span(survey, note);
    } else if (shape_is_on_thread(row->shape)) {
        note->track = row_thread(batch, row);
        notes_add(&survey->halves, note);
    } else if (shape_is_flow(row->shape)) {
        note->track = row_thread(batch, row);
        note->chain = row_chain(batch, row);
        note->binds_to_next = json_binds_to_next(batch, row);
        notes_add(&survey->threads, note);
        survey->has_flows = true;
    } else if (row->shape == SHAPE_COUNTER) {
        add_counter(survey, batch, row, *note);
    } else {
        bool is_async = shape_is_async(row->shape);
        note->track = is_async ? async_chain(batch, row) : note->name;
        survey->names.items[note->name].instants += !is_async;
        notes_add(&survey->chains, note);
    }
}

bool survey_sees_timeline(const tbt_batch *batch)
{
    const struct catalog *catalog = batch->session->catalog;
    bool sees = batch->flags & BATCH_TIMELINE;
    ARRAY_EACH(record, &batch->records) {
        if (record->kind != RECORD_RUN)
            continue;
        ARRAY_EACH(event, &catalog_run(catalog, record->run)->events)
            sees |= (catalog_event(catalog, *event)->flags & EVENT_TIMELINE) != 0;
    }
    return sees;
}

static void note_earlier_thinning(struct row_survey *survey, const tbt_batch *batch)
{
    ARRAY_EACH(record, &batch->records) {
        uint64_t exact_from = json_earlier_exact_from(batch, record);
        survey->inexact_below = MAX(survey->inexact_below, exact_from);
    }
    ARRAY_EACH(row, &batch->samples) {
        const struct row_detail *detail = row_detail(batch, row);
        uint64_t length = detail->true_end - detail->true_start;
        if (row->marks & MARK_WIDENED && row->shape == SHAPE_SPAN && length < row->weight)
            survey->inexact_below = MAX(survey->inexact_below, length + 1);
    }
}

void survey_add(struct row_survey *survey, tbt_batch *batch)
{
    survey->has_timeline = survey->has_timeline || survey_sees_timeline(batch);
    if (!survey->has_timeline) {
        survey->rows = survey->exempt_rows = survey->sample_rows += batch->samples.count;
        return;
    }
    note_earlier_thinning(survey, batch);
    bulk_note_records(&survey->bulk, batch);
    ARRAY_EACH(row, &batch->samples) {
        uint64_t number = survey->rows++;
        survey->json_run = survey->json_run ? survey->json_run : json_run_of(batch, row);
        bulk_note_row(&survey->bulk, batch, row, number);
        if (survey_exempts(batch, row)) {
            survey->exempt_rows++;
            survey->sample_rows += row->shape == SHAPE_SAMPLE;
            continue;
        }
        struct note note = {.time = row->time,
                            .end = row_end(row),
                            .row = number,
                            .end_row = ABSENT,
                            .name = row_name(batch, row),
                            .shape = row->shape};
        batch->failed |= !ARRAY_EXTEND_TO(&survey->names, (size_t)note.name + 1);
        if (batch->failed)
            return;
        time_range_include(&survey->time, note.time);
        time_range_include(&survey->time, note.end);
        add_row(survey, batch, row, &note);
    }
}

struct begins {
    ARRAY(struct note) open; /* on one thread */
};

/* An end that matches no begin gets no note, and so is dropped. */
static void pair_end(struct row_survey *survey, struct begins *begins, const struct note *end)
{
    size_t deepest = begins->open.count - MIN(begins->open.count, (size_t)LIMIT_STACK_DEPTH);
    for (size_t depth = begins->open.count; depth-- > deepest;) {
        struct note *span = &begins->open.items[depth];
        if (!end_matches(survey->session->catalog, end->name, span->name))
            continue;
        span->end = end->time;
        span->end_row = end->row;
        add_span(survey, span);
        ARRAY_REMOVE(&begins->open, depth, 1);
        return;
    }
}

/* A begin without an end lasts to the end of the timeline. */
static void leave_unfinished(struct row_survey *survey, struct begins *begins)
{
    ARRAY_EACH(span, &begins->open) {
        span->end = survey->time.last;
        add_span(survey, span);
    }
    begins->open.count = 0;
}

tbt_status survey_finish(struct row_survey *survey)
{
    struct begins begins = {0};
    notes_rewind(&survey->halves);
    for (const struct note *half; (half = notes_next(&survey->halves));) {
        if (begins.open.count && half->track != ARRAY_LAST(&begins.open)->track)
            leave_unfinished(survey, &begins);
        if (half->shape == SHAPE_END)
            pair_end(survey, &begins, half);
        else if (!ARRAY_PUSH(&begins.open, *half))
            session_out_of_memory(survey->session);
    }
    leave_unfinished(survey, &begins);
    ARRAY_RELEASE(&begins.open);
    notes_release(&survey->halves);
    return session_check(survey->session);
}
