/* Compares the weights of the input's samples. */
#include "libtrace/model/weighing.h"

#include "libtrace/session/session.h"

enum {
    NS_PER_SECOND = 1000000000
};

/* What a sample weighed before the input was thinned, if they all weighed the same; or 0. */
static uint64_t weight_before_thinning(const struct catalog *catalog, const struct event *event)
{
    if (event->weighing.stated)
        return event->weighing.stated;
    /* Linux turns the frequency of a clock into a fixed period. */
    if (event->frequency && strcmp(catalog_text(catalog, event->unit), "nanoseconds") == 0)
        return NS_PER_SECOND / event->frequency;
    return event->period;
}

static void weigh(const struct catalog *catalog, struct event *event, uint64_t samples,
                  uint64_t weight)
{
    struct weighing *weighing = &event->weighing;
    bool is_thinned = event->earlier_factor > 1;
    if (!weighing->has_samples)
        weighing->each =
            is_thinned ? weight_before_thinning(catalog, event) : weight / MAX(samples, 1U);
    weighing->has_samples = true;
    if (samples == 0)
        weighing->is_uneven = true;
    else if (is_thinned)
        weighing->is_uneven |= !weighing->each || weight % weighing->each != 0;
    else
        weighing->is_uneven |= weighing->each * samples != weight;
}

void weighing_note(tbt_session *session, uint32_t number, uint64_t samples, uint64_t weight)
{
    struct event *event = catalog_event(session->catalog, number);
    if (!event->weighing.is_uneven)
        weigh(session->catalog, event, samples, weight);
}

static void warn_if_uneven(tbt_session *session, uint32_t number, uint64_t samples, uint64_t weight)
{
    struct catalog *catalog = session->catalog;
    struct event *event = catalog_event(catalog, number);
    /* This keeps writers from weighing the event for themselves. */
    event->weighing.is_of_input = true;
    if (event->weighing.is_uneven)
        return;
    struct event trial = *event;
    weigh(catalog, &trial, samples, weight);
    if (trial.weighing.is_uneven && !session->settings.values &&
        values_are_samples(session, event->name))
        session_warn(session,
                     "the samples of %s have begun to differ in weight, but the parts go on with "
                     "counts; --values weight keeps the weights",
                     catalog_text(catalog, event->name));
}

static void visit_weights(const tbt_batch *batch,
                          void (*visit)(tbt_session *session, uint32_t number, uint64_t samples,
                                        uint64_t weight))
{
    const struct sample *noted = NULL;
    ARRAY_EACH(sample, &batch->samples) {
        if (!noted || noted->event != sample->event || noted->weight != sample->weight ||
            noted->count != sample->count) {
            noted = sample;
            visit(batch->session, sample->event, sample->shape == SHAPE_SAMPLE ? sample->count : 0,
                  sample->weight);
            catalog_event(batch->session->catalog, sample->event)->weighing.is_of_input = true;
        }
    }
    /* The members of a counter group have weights, and no samples to count. */
    ARRAY_EACH(counter, &batch->counters)
        visit(batch->session, counter->event, 0, counter->weight);
}

void weighing_note_batch(const tbt_batch *batch)
{
    visit_weights(batch, weighing_note);
}

void weighing_check_batch(const tbt_batch *batch)
{
    visit_weights(batch, warn_if_uneven);
}

bool values_are_samples(const tbt_session *session, uint32_t name)
{
    if (session->settings.values)
        return strcmp(session->settings.values, "samples") == 0;
    const struct weighing *first = NULL;
    ARRAY_EACH(event, &session->catalog->events) {
        if (!event->weighing.has_samples || (name && event->name != name))
            continue;
        first = first ? first : &event->weighing;
        if (event->weighing.is_uneven || event->weighing.each != first->each)
            return false;
    }
    return first != NULL;
}
