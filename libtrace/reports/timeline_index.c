/* tbt_timeline_coarse: a timeline from the counts of samples that an index keeps. */
#include "libtrace/model/tally.h"
#include "libtrace/pipeline/reader.h"
#include "libtrace/reports/peak.h"
#include "libtrace/reports/steps.h"

enum {
    USUAL_COARSE_STEPS = 64
};

/* An index counts all events together, and a trace's rows without their lengths. So there is a
 * weight only where all samples are of one event. Gives its total, or else that of the samples. */
static uint64_t find_event(const struct tally *tally, const struct catalog *catalog,
                           struct time_steps *steps)
{
    const struct event *only = NULL;
    uint64_t weight = 0;
    for (uint32_t id = 1; id < tally->events.count; id++) {
        const struct event *event = catalog_event(catalog, id);
        if (!tally->events.items[id].samples)
            continue;
        if ((only && only->name != event->name) || event->flags & (EVENT_TIMELINE | EVENT_SIGNED))
            return tally->samples;
        only = event;
        weight += tally->events.items[id].weight;
    }
    if (only)
        *steps = (struct time_steps){
            .event = only->name, .unit = only->unit, .notation = event_notation(only)};
    return weight;
}

/* What so many of the samples weigh, if each has the mean weight. */
static uint64_t weight_of(const struct tally *tally, uint64_t total, uint64_t samples)
{
    if (samples >= tally->samples)
        return total;
    double rest = (double)(total % tally->samples) * (double)samples / (double)tally->samples;
    return total / tally->samples * samples + (uint64_t)rest;
}

static void find_coarse_peak(const struct tally *tally, size_t buckets, uint64_t total,
                             struct time_steps *steps)
{
    const struct timeline *timeline = &tally->timeline;
    struct peak_cell cells[TIMELINE_BUCKETS];
    for (size_t i = 0; i < buckets; i++)
        cells[i] = (struct peak_cell){(double)timeline->samples[i], (double)timeline->samples[i]};
    struct peak peak = peak_find(cells, buckets);
    for (size_t i = peak.first; i < MIN(peak.end, buckets); i++)
        steps->peak.samples += timeline->samples[i];
    steps->peak.weight = weight_of(tally, total, steps->peak.samples);
    steps->peak_start = peak.first ? (peak.first << timeline->shift) - steps->shortfall : 0;
    steps->peak_end =
        peak.end < buckets ? (peak.end << timeline->shift) - steps->shortfall : steps->end;
    steps->peak_ratio = peak.ratio;
}

/* Steps are whole buckets, so that their counts are exact. The first starts at its first sample. */
static bool fill_steps(const struct tally *tally, const struct catalog *catalog, uint64_t step,
                       struct time_steps *steps)
{
    const struct timeline *timeline = &tally->timeline;
    uint64_t total = find_event(tally, catalog, steps);
    size_t buckets =
        MIN((tally->time.last >> timeline->shift) - timeline->first, TIMELINE_BUCKETS - 1U) + 1;
    size_t each = 1 + (step ? MIN((step - 1) >> timeline->shift, buckets - 1)
                            : (buckets - 1) / USUAL_COARSE_STEPS);
    steps->is_coarse = true;
    steps->step = (uint64_t)each << timeline->shift;
    steps->shortfall = tally->time.first & (((uint64_t)1 << timeline->shift) - 1);
    steps->end = tally->time.last - tally->time.first + 1;
    if (!ARRAY_EXTEND_TO(&steps->of, (buckets - 1) / each + 1))
        return false;
    INVARIANT(steps->of.items);
    uint64_t samples = 0;
    for (size_t i = 0; i < buckets; i++) {
        uint64_t before = weight_of(tally, total, samples);
        samples += timeline->samples[i];
        steps->of.items[i / each].samples += timeline->samples[i];
        steps->of.items[i / each].weight += weight_of(tally, total, samples) - before;
    }
    uint64_t lost = tally->recorder_lost + tally->damage_lost;
    steps->untimed = (struct time_step){.samples = tally->samples - MIN(samples, tally->samples),
                                        .weight = total - weight_of(tally, total, samples),
                                        .losses = tally->unknown_losses + (lost > 0),
                                        .lost_samples = lost};
    find_coarse_peak(tally, buckets, total, steps);
    return true;
}

static tbt_status report_index(tbt_session *session, const struct tally *tally, uint64_t step,
                               tbt_report **report)
{
    struct time_steps steps = {0};
    bool has_memory = fill_steps(tally, session->catalog, step, &steps);
    *report = report_new();
    if (has_memory)
        steps_report(&steps, session->catalog, *report);
    steps_release(&steps);
    tbt_status status = !has_memory || report_failed(*report) ? session_out_of_memory(session)
                                                              : session_check(session);
    if (status != TBT_OK) {
        tbt_report_free(*report);
        *report = NULL;
    }
    return status;
}

tbt_status tbt_timeline_coarse(tbt_reader **reader, uint64_t step_ns, tbt_report **report)
{
    tbt_session *session = (*reader)->session;
    struct tally tally;
    tally_init(&tally);
    *report = NULL;
    bool recalled;
    tbt_status status = reader_recall_tally(*reader, &tally, &recalled);
    if (status == TBT_OK && recalled && tally.time.first != ABSENT)
        status = report_index(session, &tally, step_ns, report);
    tally_release(&tally);
    if (status != TBT_OK || *report)
        return status;
    if (!recalled)
        session_note(
            session,
            "%s: reading all of it, since --coarse needs a whole .tb file and no selection",
            (*reader)->name);
    return tbt_timeline(reader, TBT_BY_FUNCTION, step_ns, report);
}
