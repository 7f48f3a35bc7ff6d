/* Records and surveys the timeline, and replays it once. */
#include "libtrace/stages/thinning/by_factor.h"

#include "libtrace/stages/thinning/thin.h"

enum {
    /* Without a size to meet, only arguments that outweigh many events are given up. */
    HUGE_ARGUMENTS = KIB
};

static const double second = 1e9;

struct by_factor {
    tbt_reader base;
    double factor;
    double per_second;
    struct tape tape;
    struct row_survey survey;
    tbt_reader *result;
};

static struct thinning_goal goal_of(const struct by_factor *stage)
{
    const struct row_survey *survey = &stage->survey;
    double events = (double)(survey->rows - survey->sample_rows);
    double seconds = (double)(survey->time.last - survey->time.first) / second;
    double wanted = stage->factor > 0 ? events / stage->factor : seconds * stage->per_second;
    if (wanted >= events)
        return (struct thinning_goal){.rows = ABSENT};
    /* Exempt rows count against the quota, but take at most half of it. */
    double exempt = (double)(survey->exempt_rows - survey->sample_rows);
    return (struct thinning_goal){
        .rows = (uint64_t)MAX(MAX(wanted - exempt, wanted / 2), 1.0),
        .is_strict = true,
        .totals_room = MOST_TOTALS_ROOM,
        .omissions = {.sources = true, .strays = true, .arguments_from = HUGE_ARGUMENTS}};
}

static void survey_batch(void *survey, tbt_batch *batch)
{
    survey_add(survey, batch);
}

/* Takes over the timeline's first batch. */
static tbt_status record_and_plan(struct by_factor *stage, tbt_batch *first)
{
    tbt_session *session = stage->base.session;
    survey_init(&stage->survey, session);
    TRY(tape_record_from(&stage->tape, first, stage->base.source,
                         (struct tape_visitor){survey_batch, &stage->survey}));
    TRY(thinning_prepare(&stage->survey));
    struct thinning_goal goal = goal_of(stage);
    if (stage->survey.bulk.kind_bytes[KIND_SCHEDULING] && goal.rows != ABSENT)
        session_note(
            session,
            "scheduling cannot be thinned, and is kept whole; --max-size leaves it out if it must");
    return thinning_open(&stage->tape, &stage->survey, &goal, session, &stage->result);
}

static tbt_status by_factor_next(tbt_reader *reader, tbt_batch **batch)
{
    struct by_factor *stage = (struct by_factor *)reader;
    if (!stage->result) {
        TRY(tbt_reader_next(reader->source, batch));
        if (!*batch || !survey_sees_timeline(*batch))
            return TBT_OK;
        tbt_batch *first = *batch;
        *batch = NULL;
        TRY(record_and_plan(stage, first));
    }
    return tbt_reader_next(stage->result, batch);
}

static void by_factor_release(tbt_reader *reader)
{
    struct by_factor *stage = (struct by_factor *)reader;
    tbt_reader_free(stage->result);
    survey_release(&stage->survey);
    tape_release(&stage->tape);
}

tbt_status stage_thin_timeline(tbt_reader **reader, double factor, double per_second)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct by_factor), .next = by_factor_next, .release = by_factor_release};
    if ((*reader)->traits & STREAM_FLAT)
        return TBT_OK;
    struct by_factor *stage = stage_new(reader, &ops, 0);
    if (!stage)
        return session_out_of_memory((*reader)->session);
    stage->factor = factor;
    stage->per_second = per_second;
    return TBT_OK;
}
