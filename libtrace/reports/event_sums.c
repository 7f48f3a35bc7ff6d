/* Totals by event name. */
#include "libtrace/reports/event_sums.h"

#include "libtrace/model/timeline.h"
#include "libtrace/pipeline/format.h"

void event_sums_release(struct event_sums *sums)
{
    ARRAY_RELEASE(&sums->of);
    ARRAY_RELEASE(&sums->places);
    map_release(&sums->names);
}

static bool place_event(struct event_sums *sums, const struct catalog *catalog, uint32_t number)
{
    const struct event *event = catalog_event(catalog, number);
    struct map_entry *named = map_entry(&sums->names, event->name, 0);
    struct event_sum sum = {.name = event->name,
                            .unit = event->unit,
                            .period = event_period(event),
                            .notation = event_notation(event)};
    sum.is_of_spans = strcmp(catalog_text(catalog, event->name), SPAN_EVENT) == 0;
    if (!named || (!named->value && !ARRAY_PUSH(&sums->of, sum)))
        return false;
    named->value = named->value ? named->value : sums->of.count;
    sums->places.items[number] = (uint32_t)named->value;
    return true;
}

static void count_kept(struct event_sum *sum, struct amount amount)
{
    uint64_t each = amount.samples > 1 ? amount.weight / amount.samples : amount.weight;
    if (sum->kept == 0)
        sum->first_weight = each;
    sum->is_uneven |= each != sum->first_weight || each * amount.samples != amount.weight;
    sum->kept += amount.samples;
}

/* How many recorded samples the row stands for. Where an earlier job thinned samples of different
 * weights, or `absorbed` is full, only the factor is known, and this is an estimate. */
static uint64_t recorded_samples(struct event_sum *sum, const struct event *event,
                                 const struct sample *sample)
{
    if (event->earlier_factor <= 1 && sample->absorbed < MOST_ABSORBED)
        return sample->count + sample->absorbed;
    uint64_t each = event_sample_weight(event);
    if (each && sample->weight % each == 0)
        return sample->weight / each;
    sum->carry += sample->absorbed == MOST_ABSORBED
                      ? (double)sample->count * event_factor(event)
                      : (double)(sample->count + sample->absorbed) * event->earlier_factor;
    uint64_t samples = (uint64_t)MIN(MAX(sum->carry + 0.5, 0.0), (double)INT64_MAX);
    sum->carry -= (double)samples;
    return samples;
}

bool event_sums_add(struct event_sums *sums, const tbt_batch *batch, const struct sample *sample,
                    uint32_t number, struct share *share)
{
    uint32_t event = sample->event;
    share->amount = (struct amount){sample->count, sample->weight};
    if (number > 0) {
        const struct counter *counter =
            &batch->counters.items[sample->counters.offset + number - 1];
        event = counter->event;
        share->amount = (struct amount){0, counter->weight};
    }
    if (!ARRAY_EXTEND_TO(&sums->places, (size_t)event + 1) ||
        (!sums->places.items[event] && !place_event(sums, batch->session->catalog, event)))
        return false;
    share->event = sums->places.items[event] - 1;
    struct event_sum *sum = &sums->of.items[share->event];
    const struct event *described = catalog_event(batch->session->catalog, event);
    if (!described->weighing.is_of_input)
        weighing_note(batch->session, event, share->amount.samples, share->amount.weight);
    count_kept(sum, share->amount);
    if (number == 0 && !sums->counts_kept)
        share->amount.samples = recorded_samples(sum, described, sample);
    amount_add(&sum->total, share->amount);
    return true;
}

uint32_t event_sums_busiest(const struct event_sums *sums)
{
    uint32_t busiest = 0;
    for (uint32_t i = 0; i < sums->of.count; i++) {
        if (sums->of.items[i].is_of_spans)
            return i;
        if (sums->of.items[i].total.samples > sums->of.items[busiest].total.samples)
            busiest = i;
    }
    return busiest;
}

uint32_t event_sums_choose(const struct event_sums *sums, tbt_writer *writer)
{
    const struct catalog *catalog = writer->session->catalog;
    uint32_t chosen = event_sums_busiest(sums);
    if (sums->of.count <= 1)
        return chosen;
    session_warn(
        writer->session,
        "%s holds one event, so only %s is written; choose another, such as %s, with --event",
        writer->format->name, catalog_text(catalog, sums->of.items[chosen].name),
        catalog_text(catalog, sums->of.items[chosen == 0].name));
    writer->samples = sums->of.items[chosen].kept;
    return chosen;
}
