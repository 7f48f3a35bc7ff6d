/* Each window keeps a sample of every event in it, so no event vanishes and the totals are exact
 * wherever the stream is cut off between windows. */
#include "libtrace/stages/downsample/thinner.h"

#include <math.h>

#include "libtrace/model/weight.h"
#include "libtrace/stages/downsample/gains.h"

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
        if (sample->shape != SHAPE_SAMPLE)
            continue;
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
        /* Events take turns at being busy, so only the pool that has most rows keeps its memory. */
        bool is_main = event->pool.rows.count > window->rows / 2;
        uint64_t kept = event->pool.samples ? samples_due(event) : 0;
        if (kept && !picker_pick(&thinner->picker, &event->pool, &kept))
            return TBT_SYSTEM;
        event->kept += kept;
        if (!is_main)
            pool_shrink(&event->pool);
    }
    balance_end_window(&thinner->picker.balance);
    ARRAY_EACH(held, &window->batches)
        batch_remove_uncounted(held->batch);
    return TBT_OK;
}

/* The events of one name, which are one to the user. */
struct named_event {
    uint32_t name;
    struct notation notation;
    uint64_t samples;
    uint64_t kept;
    uint64_t weight;
    uint64_t change; /* at most, since each run's largest may be at another address */
    double factor;   /* 0 where the runs' differ, as is the next */
    uint64_t period;
};

static void add_event(struct named_event *named, const struct event *event,
                      const struct thinned_event *thinned)
{
    bool is_first = named->samples == 0;
    named->name = event->name;
    named->notation = event_notation(event);
    named->samples += thinned->samples;
    named->kept += thinned->kept;
    named->weight += thinned->weight;
    named->change += gains_largest(&thinned->pool.gains);
    named->factor = is_first || named->factor == thinned->factor ? thinned->factor : 0;
    named->period = is_first || named->period == event_period(event) ? event_period(event) : 0;
}

static void report_event(const struct catalog *catalog, const struct named_event *event,
                         struct worst_share worst, tbt_report *report)
{
    double change = (double)event->change / (double)MAX(event->weight, 1);
    uint32_t column = worst.change > change ? worst.column : event->name;
    change = MAX(change, worst.change);
    report_text(report, "name", catalog_text(catalog, event->name));
    report_integer(report, "samples", event->samples);
    report_integer(report, "kept", event->kept);
    weight_report(report, "weight", event->notation, event->weight);
    if (event->notation.decimals)
        report_integer(report, "decimals", event->notation.decimals);
    report_real(report, "factor",
                event->factor > 0 ? event->factor : (double)event->samples / (double)event->kept);
    report_if_known(report, "period", event->period ? event->period : ABSENT);
    report_real(report, "largest_share_change", change);
    report_text(report, "largest_change_in", catalog_text(catalog, column));
}

tbt_status thinner_report(const struct thinner *thinner, const struct shares *shares,
                          tbt_session *session)
{
    struct map names = {0};
    ARRAY(struct named_event) events = {0};
    struct worst_shares worst = {0};
    bool failed = !shares_find_worst(shares, session->catalog, &worst);
    for (uint32_t id = 0; id < thinner->events.count && !failed; id++) {
        const struct event *event = catalog_event(session->catalog, id);
        if (thinner->events.items[id].samples == 0)
            continue;
        struct map_entry *number = map_entry(&names, event->name, 0);
        if (number && !number->value && ARRAY_PUSH(&events, (struct named_event){0}))
            number->value = events.count;
        failed = !number || !number->value || !events.items;
        if (!failed)
            add_event(&events.items[number->value - 1], event, &thinner->events.items[id]);
    }
    tbt_report *list = report_list(session->summary, "downsampled");
    ARRAY_EACH(event, &events)
        report_event(session->catalog, event, worst.of.items[event->name],
                     report_object(list, NULL));
    ARRAY_RELEASE(&worst.of);
    map_release(&names);
    ARRAY_RELEASE(&events);
    return failed ? session_out_of_memory(session) : TBT_OK;
}
