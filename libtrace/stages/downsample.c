/* Holds a window of batches, has the picker thin each event in it, and reports what that did. */
#include "libtrace/stages/downsample.h"

#include <math.h>

#include "libtrace/stages/bind.h"
#include "libtrace/stages/picker.h"
#include "libtrace/symbols/unwind.h"

enum {
    WINDOW_ROWS = 256 * 1024,
    WINDOW_MEMORY = 64 * MIB,
};

struct thinned_event {
    double factor; /* 0 until the event has been met */
    struct pool pool;
    uint64_t samples; /* these three leave out the pool */
    uint64_t kept;
    uint64_t weight;
};

struct downsample {
    tbt_reader base;
    downsample_policy *policy; /* NULL: `factor` for all */
    double factor;
    struct picker picker;
    ARRAY(struct thinned_event) events; /* by number in the catalog */

    ARRAY(tbt_batch *) window;
    size_t window_rows;
    size_t window_memory;
    size_t released;
};

static double decide_factor(const struct downsample *stage, uint32_t id)
{
    struct event *event = catalog_event(&stage->base.session->catalog, id);
    double factor = stage->policy ? stage->policy(stage->base.source, id) : stage->factor;
    if (factor <= 1)
        return 1;
    if (!downsample_can_thin(event)) {
        session_warn(stage->base.session,
                     "%s is %s, which cannot be thinned honestly, so all of it is kept",
                     catalog_text(&stage->base.session->catalog, event->name),
                     event->flags & EVENT_AUXILIARY ? "a hardware trace" : "trace data");
        return 1;
    }
    event->factor = MAX(event->factor, 1.0) * factor;
    return factor;
}

static struct thinned_event *meet_event(struct downsample *stage, uint32_t id)
{
    struct thinned_event *event = &stage->events.items[id];
    if (event->factor == 0)
        event->factor = decide_factor(stage, id);
    return event;
}

static tbt_status admit_samples(struct downsample *stage, tbt_batch *batch)
{
    tbt_session *session = stage->base.session;
    if (!balance_begin_batch(&stage->picker.balance, batch))
        return session_out_of_memory(session);
    ARRAY_EACH(sample, &batch->samples) {
        struct thinned_event *event = meet_event(stage, sample->event);
        if (event->factor == 1) {
            event->samples += sample->count;
            event->kept += sample->count;
            event->weight += sample->weight;
        } else if (sample->weight > UINT64_MAX - event->pool.weight ||
                   sample->count > UINT64_MAX - event->pool.samples) {
            return session_fail(session, TBT_UNUSABLE,
                                "%s: its weights add up to more than 2^64; see 'tbtool verify'",
                                stage->base.name);
        } else if (sample->count && !picker_admit(&stage->picker, &event->pool, batch, sample)) {
            return session_out_of_memory(session);
        }
    }
    return TBT_OK;
}

static tbt_status admit(struct downsample *stage, tbt_batch *batch)
{
    const struct catalog *catalog = &stage->base.session->catalog;
    if (!ARRAY_EXTEND_TO(&stage->events, catalog->events.count) ||
        !ARRAY_PUSH(&stage->window, batch)) {
        tbt_batch_free(batch);
        return session_out_of_memory(stage->base.session);
    }
    stage->window_rows += batch->samples.count;
    stage->window_memory += batch_size(batch);
    ARRAY_EACH(record, &batch->records) {
        if (record->kind != RECORD_RUN)
            continue;
        ARRAY_EACH(event, &catalog_run(catalog, record->run)->events)
            meet_event(stage, *event);
    }
    return admit_samples(stage, batch);
}

/* How many of the pool's samples bring the event to its ratio so far. */
static uint64_t samples_due(const struct thinned_event *event)
{
    if (event->pool.samples == 0)
        return 0;
    double samples = (double)event->samples + (double)event->pool.samples;
    double due = floor(samples / event->factor + 0.5) - (double)event->kept;
    return due >= (double)event->pool.samples ? event->pool.samples : (uint64_t)MAX(due, 0.0);
}

/* Each window keeps a sample of every event in it, so many tiny ones would keep too many. */
static bool can_end_window_early(const struct downsample *stage)
{
    bool has_pooled = false;
    ARRAY_EACH(event, &stage->events) {
        if (samples_due(event))
            return true;
        has_pooled |= event->pool.samples > 0;
    }
    return !has_pooled;
}

static tbt_status fill_window(struct downsample *stage)
{
    while (stage->window_rows < WINDOW_ROWS &&
           stage->window_memory + stage->picker.balance.features.count * sizeof(uint16_t) <
               WINDOW_MEMORY) {
        tbt_batch *batch;
        TRY(tbt_reader_next(stage->base.source, &batch));
        if (!batch)
            break;
        bool stalled = batch->flags & BATCH_FLUSH;
        TRY(admit(stage, batch));
        if (stalled && can_end_window_early(stage))
            break;
    }
    return TBT_OK;
}

static tbt_status pick_window(struct downsample *stage)
{
    ARRAY_EACH(event, &stage->events) {
        if (event->pool.samples == 0)
            continue;
        uint64_t kept = MAX(samples_due(event), 1);
        event->samples += event->pool.samples;
        event->weight += event->pool.weight;
        if (!picker_pick(&stage->picker, &event->pool, &kept))
            return session_out_of_memory(stage->base.session);
        event->kept += kept;
    }
    balance_end_window(&stage->picker.balance);
    return TBT_OK;
}

static void report_event(const struct catalog *catalog, uint32_t id,
                         const struct thinned_event *thinned, tbt_report *list)
{
    const struct event *event = catalog_event(catalog, id);
    tbt_report *report = report_object(list, NULL);
    report_text(report, "name", catalog_text(catalog, event->name));
    report_integer(report, "samples", thinned->samples);
    report_integer(report, "kept", thinned->kept);
    report_integer(report, "weight", thinned->weight);
    report_real(report, "factor", thinned->factor);
    report_if_known(report, "period", event->period ? event_period(event) : ABSENT);
    report_real(report, "largest_share_change",
                (double)pool_largest_change(&thinned->pool) / (double)MAX(thinned->weight, 1));
}

static void report_events(const struct downsample *stage)
{
    tbt_session *session = stage->base.session;
    if (session->muted)
        return;
    tbt_report *list = report_list(session->summary, "downsampled");
    for (uint32_t id = 0; id < stage->events.count; id++) {
        if (stage->events.items[id].samples)
            report_event(&session->catalog, id, &stage->events.items[id], list);
    }
}

static tbt_status downsample_next(tbt_reader *reader, tbt_batch **batch)
{
    struct downsample *stage = (struct downsample *)reader;
    if (stage->released == stage->window.count) {
        stage->window.count = stage->released = stage->window_rows = stage->window_memory = 0;
        TRY(fill_window(stage));
        TRY(pick_window(stage));
    }
    if (stage->window.count == 0) {
        report_events(stage);
        return TBT_OK;
    }
    *batch = stage->window.items[stage->released++];
    batch_remove_uncounted(*batch);
    return TBT_OK;
}

static void downsample_release(tbt_reader *reader)
{
    struct downsample *stage = (struct downsample *)reader;
    while (stage->released < stage->window.count)
        tbt_batch_free(stage->window.items[stage->released++]);
    ARRAY_RELEASE(&stage->window);
    ARRAY_EACH(event, &stage->events)
        pool_release(&event->pool);
    ARRAY_RELEASE(&stage->events);
    picker_release(&stage->picker);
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
    stage->picker.random = hash_pair(stage->base.session->settings.seed, 0);
    return TBT_OK;
}

tbt_status stage_downsample(tbt_reader **reader, downsample_policy *policy)
{
    return add_stage(reader, policy, 0);
}

tbt_status downsample_prepare(tbt_reader **reader)
{
    TRY(stage_bind(reader));
    return (*reader)->session->settings.unwind ? stage_unwind(reader) : TBT_OK;
}

tbt_status tbt_reader_downsample(tbt_reader **reader, double factor)
{
    if (!(factor >= 1 && isfinite(factor)))
        return session_fail((*reader)->session, TBT_BAD_REQUEST,
                            "the factor must be at least 1; 10 keeps one sample in ten");
    TRY(downsample_prepare(reader));
    return add_stage(reader, NULL, factor);
}
