/* Each window keeps a sample of every event in it, so no event vanishes and the totals are exact
 * wherever the stream is cut off between windows. */
#include "libtrace/stages/thinner.h"

#include <math.h>

void thinner_release(struct thinner *thinner)
{
    ARRAY_EACH(event, &thinner->events)
        pool_release(&event->pool);
    ARRAY_RELEASE(&thinner->events);
    picker_release(&thinner->picker);
}

static tbt_status admit(struct thinner *thinner, tbt_batch *batch, const uint32_t *functions)
{
    if (!picker_begin_batch(&thinner->picker, batch, functions))
        return TBT_SYSTEM;
    ARRAY_EACH(sample, &batch->samples) {
        struct thinned_event *event = &thinner->events.items[sample->event];
        if (sample->weight > UINT64_MAX - event->pool.weight ||
            sample->count > UINT64_MAX - event->samples)
            return TBT_UNUSABLE;
        event->samples += sample->count;
        event->weight += sample->weight;
        if (event->factor == 1)
            event->kept += sample->count;
        else if (sample->count && !picker_admit(&thinner->picker, &event->pool, sample))
            return TBT_SYSTEM;
    }
    return TBT_OK;
}

/* How many of the pool's samples bring the event to its ratio so far. */
static uint64_t samples_due(const struct thinned_event *event)
{
    double due = floor((double)event->samples / event->factor + 0.5) - (double)event->kept;
    return due >= (double)event->pool.samples ? event->pool.samples : (uint64_t)MAX(due, 1.0);
}

tbt_status thinner_thin(struct thinner *thinner, struct window *window)
{
    ARRAY_EACH(held, &window->batches)
        TRY(admit(thinner, held->batch, window->functions.items + held->functions));
    ARRAY_EACH(event, &thinner->events) {
        uint64_t kept = samples_due(event);
        if (event->pool.samples == 0)
            continue;
        if (!picker_pick(&thinner->picker, &event->pool, &kept))
            return TBT_SYSTEM;
        event->kept += kept;
    }
    balance_end_window(&thinner->picker.balance);
    ARRAY_EACH(held, &window->batches)
        batch_remove_uncounted(held->batch);
    return TBT_OK;
}

void thinner_report(const struct thinner *thinner, tbt_session *session)
{
    tbt_report *list = report_list(session->summary, "downsampled");
    for (uint32_t id = 0; id < thinner->events.count; id++) {
        const struct thinned_event *thinned = &thinner->events.items[id];
        const struct event *event = catalog_event(&session->catalog, id);
        if (thinned->samples == 0)
            continue;
        tbt_report *report = report_object(list, NULL);
        report_text(report, "name", catalog_text(&session->catalog, event->name));
        report_integer(report, "samples", thinned->samples);
        report_integer(report, "kept", thinned->kept);
        report_integer(report, "weight", thinned->weight);
        report_real(report, "factor", thinned->factor);
        report_if_known(report, "period", event->period ? event_period(event) : ABSENT);
        report_real(report, "largest_share_change",
                    (double)pool_largest_change(&thinned->pool) / (double)MAX(thinned->weight, 1));
    }
}
