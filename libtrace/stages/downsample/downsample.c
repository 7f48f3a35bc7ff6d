/* Cuts the stream into windows, and has each thinned while it reads the next. */
#include "libtrace/stages/downsample/downsample.h"

#include "libtrace/base/workers.h"
#include "libtrace/model/weighing.h"
#include "libtrace/stages/downsample/thinner.h"

struct planned_event {
    double factor;    /* 0 until the event has been met */
    uint64_t samples; /* in the window that is being filled */
};

struct downsample {
    tbt_reader base;
    downsample_policy *policy; /* NULL: `factor` for all */
    double factor;
    ARRAY(struct planned_event) events; /* by number in the catalog */
    struct window filling;
    struct window leaving;
    struct shares shares;

    bool is_urgent; /* nothing more is to be read until the window that is thinned has left */
    struct workers *workers;

    /* These belong to the job until it is collected. */
    struct thinner thinner;
    struct window thinning;
    tbt_status thinned;
};

static double decide_factor(const struct downsample *stage, uint32_t id)
{
    struct event *event = catalog_event(stage->base.session->catalog, id);
    double factor = stage->policy ? stage->policy(stage->base.source, id) : stage->factor;
    /* A timeline has a stage of its own, unless it has been flattened to samples. */
    if (factor <= 1 || (event->flags & EVENT_TIMELINE && !(stage->base.traits & STREAM_FLAT)))
        return 1;
    if (!downsample_can_thin(event)) {
        session_warn(stage->base.session,
                     "%s is %s, which cannot be thinned honestly, so all of it is kept",
                     catalog_text(stage->base.session->catalog, event->name),
                     event->flags & EVENT_AUXILIARY ? "a hardware trace"
                     : event->flags & EVENT_SIGNED  ? "a difference"
                                                    : "trace data");
        return 1;
    }
    event->factor = MAX(event->factor, 1.0) * factor;
    return factor;
}

static struct planned_event *meet_event(struct downsample *stage, uint32_t id)
{
    struct planned_event *event = &stage->events.items[id];
    if (event->factor == 0)
        event->factor = decide_factor(stage, id);
    return event;
}

static tbt_status admit(struct downsample *stage, tbt_batch *batch)
{
    tbt_session *session = stage->base.session;
    if (!window_add(&stage->filling, batch) ||
        !ARRAY_EXTEND_TO(&stage->events, session->catalog->events.count))
        return session_out_of_memory(session);
    ARRAY_EACH(record, &batch->records) {
        if (record->kind != RECORD_RUN)
            continue;
        ARRAY_EACH(event, &catalog_run(session->catalog, record->run)->events)
            meet_event(stage, *event);
    }
    ARRAY_EACH(sample, &batch->samples)
        meet_event(stage, sample->event)->samples += sample->count;
    /* Where no audit has weighed the input, this is the last chance. */
    if (batch->samples.count &&
        !catalog_event(session->catalog, batch->samples.items[0].event)->weighing.is_of_input)
        weighing_note_batch(batch);
    return TBT_OK;
}

/* Each window keeps a sample of every event in it, so many tiny ones would keep too many. */
static bool can_end_window_early(const struct downsample *stage)
{
    ARRAY_EACH(event, &stage->events) {
        if (event->samples && (double)event->samples >= event->factor)
            return true;
    }
    return stage->filling.rows == 0 || stage->thinning.rows > 0;
}

static tbt_status fill_window(struct downsample *stage, bool *is_urgent)
{
    while (!*is_urgent && !window_is_full(&stage->filling)) {
        tbt_batch *batch;
        TRY(tbt_reader_next(stage->base.source, &batch));
        if (batch)
            TRY(admit(stage, batch));
        *is_urgent = !batch || (batch->flags & BATCH_FLUSH && can_end_window_early(stage));
    }
    return TBT_OK;
}

static void thin(void *context)
{
    struct downsample *stage = context;
    stage->thinned = thinner_thin(&stage->thinner, &stage->thinning);
}

static void swap_windows(struct window *one, struct window *other)
{
    struct window first = *one;
    *one = *other;
    *other = first;
}

static tbt_status begin_thinning(struct downsample *stage)
{
    if (!ARRAY_EXTEND_TO(&stage->thinner.events, stage->events.count) ||
        !shares_note_before(&stage->shares, &stage->filling))
        return session_out_of_memory(stage->base.session);
    for (size_t id = 0; id < stage->events.count; id++) {
        stage->thinner.events.items[id].factor = MAX(stage->events.items[id].factor, 1.0);
        stage->events.items[id].samples = 0;
    }
    swap_windows(&stage->filling, &stage->thinning);
    workers_submit(stage->workers, stage);
    return TBT_OK;
}

static tbt_status end_thinning(struct downsample *stage)
{
    workers_collect(stage->workers);
    if (stage->thinned == TBT_SYSTEM || !shares_note_after(&stage->shares, &stage->thinning))
        return session_out_of_memory(stage->base.session);
    if (stage->thinned != TBT_OK)
        return session_fail(stage->base.session, TBT_UNUSABLE,
                            "%s: its weights add up to more than 2^64; see 'tbtool verify'",
                            stage->base.name);
    swap_windows(&stage->thinning, &stage->leaving);
    return TBT_OK;
}

/* Moves each window on by one place. The one that leaves must be empty. */
static tbt_status advance(struct downsample *stage)
{
    bool is_urgent = false;
    if (!stage->is_urgent)
        TRY(fill_window(stage, &is_urgent));
    stage->is_urgent = is_urgent;
    TRY(end_thinning(stage));
    return stage->filling.batches.count ? begin_thinning(stage) : TBT_OK;
}

static tbt_status downsample_next(tbt_reader *reader, tbt_batch **batch)
{
    struct downsample *stage = (struct downsample *)reader;
    while (!stage->leaving.batches.count &&
           (!reader->source->ended || stage->thinning.batches.count))
        TRY(advance(stage));
    if (stage->leaving.batches.count)
        *batch = window_take(&stage->leaving);
    else
        return thinner_report(&stage->thinner, &stage->shares, reader->session);
    return TBT_OK;
}

static void downsample_release(tbt_reader *reader)
{
    struct downsample *stage = (struct downsample *)reader;
    workers_free(stage->workers);
    window_release(&stage->filling);
    window_release(&stage->thinning);
    window_release(&stage->leaving);
    thinner_release(&stage->thinner);
    shares_release(&stage->shares);
    ARRAY_RELEASE(&stage->events);
}

static tbt_status add_stage(tbt_reader **reader, downsample_policy *policy, double factor)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct downsample), .next = downsample_next, .release = downsample_release};
    struct downsample *stage = stage_new(reader, &ops, 0);
    if (!stage)
        return session_out_of_memory((*reader)->session);
    stage->policy = policy;
    stage->factor = factor;
    stage->thinner.picker.random = hash_pair(stage->base.session->settings.seed, 0);
    stage->workers = workers_new(stage->base.session->settings.threads > 1, thin);
    return stage->workers ? TBT_OK : session_out_of_memory(stage->base.session);
}

tbt_status stage_downsample(tbt_reader **reader, downsample_policy *policy)
{
    return add_stage(reader, policy, 0);
}

tbt_status stage_downsample_by(tbt_reader **reader, double factor)
{
    return add_stage(reader, NULL, factor);
}
