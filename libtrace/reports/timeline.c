/* tbt_timeline: a run's weight over time. One pass over its moments sums the steps and the fine
 * grid on which the peak is found, and further ones find the heaviest site of each. */
#include <inttypes.h>

#include "libtrace/reports/moments.h"
#include "libtrace/reports/peak.h"
#include "libtrace/reports/steps.h"
#include "libtrace/stages/origin.h"
#include "libtrace/stages/select.h"

enum {
    USUAL_STEPS = 64,
    MOST_STEPS = 1000000,
    MOST_DETAILS = 640,
    MOST_CELLS = 1 << 17,
    MOST_PAIRS = 1 << 19, /* of a step and a site, in one pass */
};

struct charting {
    struct moments moments;
    const struct moment_event *event;
    uint64_t origin;
    struct time_steps steps;
    uint64_t cell;
    ARRAY(struct peak_cell) cells;
    struct map pairs;
};

/* The part of a moment that falls into one interval of a grid. */
struct moment_part {
    size_t index;
    uint64_t samples;
    uint64_t weight;
};

/* From the start of the first step. */
static uint64_t place_of(const struct charting *chart, uint64_t time)
{
    time -= MIN(time, chart->origin);
    return time - MIN(time, chart->steps.start);
}

static bool next_moment(struct charting *chart, struct timed_weight *moment)
{
    if (!moments_next(&chart->moments, chart->event, moment))
        return false;
    moment->time = place_of(chart, moment->time);
    return true;
}

/* Takes the next part off `rest`, until nothing is left. The last interval has no end. */
static inline bool take_part(struct timed_weight *rest, uint64_t length, size_t count,
                             struct moment_part *part)
{
    if (!rest->samples && !rest->weight)
        return false;
    *part = (struct moment_part){MIN(rest->time / length, count - 1), rest->samples, rest->weight};
    if (rest->lasts && part->index + 1 < count)
        part->weight = MIN(rest->weight, length - rest->time % length);
    rest->time += part->weight;
    rest->weight -= part->weight;
    rest->samples = 0;
    return true;
}

static tbt_status lay_out(struct charting *chart, uint64_t step, const char *file)
{
    tbt_session *session = chart->moments.session;
    const struct selection *selection = &session->settings.selection;
    struct time_steps *steps = &chart->steps;
    uint64_t first = place_of(chart, chart->event->time.first);
    steps->end = place_of(chart, chart->event->time.last) + 1;
    if (selection_has_window(selection))
        steps->start = MIN(selection->start ? selection->start : first, first);
    if (selection->start == 0 && selection->end != ABSENT)
        steps->start = 0;
    uint64_t length = steps->end - steps->start;
    steps->step = step ? step : steps_round_length(length, USUAL_STEPS);
    uint64_t count = (length - 1) / steps->step + 1;
    if (count > MOST_STEPS)
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: that --step makes %" PRIu64 " steps, and the most is %d; take a "
                            "longer one, or a part of the run with --start and --end",
                            file, count, MOST_STEPS);
    chart->cell = steps_round_length(length, MOST_CELLS);
    steps->detail_step = steps_round_length(length, MOST_DETAILS);
    bool has_detail = steps->detail_step < steps->step;
    return ARRAY_EXTEND_TO(&steps->of, count) &&
                   ARRAY_EXTEND_TO(&chart->cells, (length - 1) / chart->cell + 1) &&
                   (!has_detail ||
                    ARRAY_EXTEND_TO(&steps->detail, (length - 1) / steps->detail_step + 1))
               ? TBT_OK
               : session_out_of_memory(session);
}

static void sum_steps(struct charting *chart)
{
    struct time_steps *steps = &chart->steps;
    struct moment_part part;
    moments_rewind(&chart->moments);
    for (struct timed_weight moment; next_moment(chart, &moment);) {
        struct timed_weight rest = moment;
        while (take_part(&rest, steps->step, steps->of.count, &part)) {
            steps->of.items[part.index].samples += part.samples;
            steps->of.items[part.index].weight += part.weight;
        }
        rest = moment;
        while (steps->detail.count &&
               take_part(&rest, steps->detail_step, steps->detail.count, &part))
            steps->detail.items[part.index] += part.weight;
        rest = moment;
        while (take_part(&rest, chart->cell, chart->cells.count, &part)) {
            struct peak_cell *cell = &chart->cells.items[part.index];
            cell->weight += (double)weight_magnitude(steps->notation, part.weight);
            cell->evidence += moment.lasts ? PEAK_EVIDENCE : (double)part.samples;
        }
    }
}

/* The window is widened to round times, which are easier to type and to read. */
static void find_peak(struct charting *chart)
{
    struct time_steps *steps = &chart->steps;
    struct peak peak = peak_find(chart->cells.items, chart->cells.count);
    uint64_t room = ABSENT - steps->start;
    uint64_t first = peak.first * chart->cell;
    uint64_t end = peak.end > room / chart->cell ? room : peak.end * chart->cell;
    uint64_t unit = steps_round_length(end - first, USUAL_STEPS);
    steps->peak_start = steps->start + first - first % unit;
    steps->peak_end = steps->start + end + MIN((unit - end % unit) % unit, room - end);
    steps->peak_end = MIN(steps->peak_end, chart->moments.session->settings.selection.end);
    steps->peak_ratio = peak.ratio;
}

/* Sites of equal weight go by name, so that the answer does not depend on the input's order. */
static void offer_top(struct charting *chart, struct time_step *step, const struct map_entry *pair)
{
    const struct catalog *catalog = chart->moments.session->catalog;
    uint64_t weight = weight_magnitude(chart->steps.notation, pair->value);
    if (weight == 0 || weight < step->top_weight)
        return;
    uint32_t name = moments_name(&chart->moments, (uint32_t)pair->second);
    if (weight > step->top_weight ||
        strcmp(catalog_text(catalog, name), catalog_text(catalog, step->top)) < 0)
        step->top = name;
    step->top_weight = weight;
}

static bool add_pair(struct charting *chart, size_t step, uint32_t site, uint64_t weight)
{
    struct map_entry *pair = map_entry(&chart->pairs, step, site);
    if (pair)
        pair->value += weight;
    return pair != NULL;
}

static bool add_to_peak(struct charting *chart, const struct timed_weight *moment)
{
    struct time_steps *steps = &chart->steps;
    uint64_t time = steps->start + moment->time;
    bool is_inside = time >= steps->peak_start && time < steps->peak_end;
    uint64_t weight = is_inside ? moment->weight : 0;
    if (moment->lasts) {
        uint64_t end = MIN(time + moment->weight, steps->peak_end);
        weight = end - MIN(end, MAX(time, steps->peak_start));
    }
    steps->peak.samples += is_inside ? moment->samples : 0;
    steps->peak.weight += weight;
    return !weight || add_pair(chart, SIZE_MAX, moment->site, weight);
}

/* Leaves the later half of the steps to another pass. */
static size_t halve_pass(struct charting *chart, size_t first, size_t end)
{
    end = first + (end - first) / 2;
    ARRAY_EACH(pair, &chart->pairs.entries) {
        if (pair->first >= end && pair->first != SIZE_MAX)
            pair->value = 0;
    }
    map_compact(&chart->pairs);
    return end;
}

/* Names as many steps from `first` on as memory allows, and the peak along with step 0. Gives the
 * first that is left. */
static size_t find_tops(struct charting *chart, size_t first)
{
    struct time_steps *steps = &chart->steps;
    size_t end = steps->of.count;
    bool has_memory = true;
    map_clear(&chart->pairs);
    moments_rewind(&chart->moments);
    for (struct timed_weight moment; has_memory && next_moment(chart, &moment);) {
        has_memory = first > 0 || add_to_peak(chart, &moment);
        for (struct moment_part part;
             take_part(&moment, steps->step, steps->of.count, &part) && part.index < end;) {
            if (part.index >= first && part.weight)
                has_memory &= add_pair(chart, part.index, moment.site, part.weight);
            if (chart->pairs.entries.count > MOST_PAIRS && end - first > 1)
                end = halve_pass(chart, first, end);
        }
    }
    ARRAY_EACH(pair, &chart->pairs.entries)
        offer_top(chart, pair->first == SIZE_MAX ? &steps->peak : &steps->of.items[pair->first],
                  pair);
    chart->moments.session->catalog->failed |= !has_memory;
    return has_memory ? end : steps->of.count;
}

static bool is_outside_window(const struct charting *chart, struct time_range time)
{
    return time.last - MIN(time.last, chart->origin) < chart->steps.start ||
           time.first - MIN(time.first, chart->origin) >=
               chart->moments.session->settings.selection.end;
}

static void mark_losses(struct charting *chart)
{
    struct time_steps *steps = &chart->steps;
    size_t last = steps->of.count - 1;
    moments_rewind_losses(&chart->moments);
    for (struct moment_loss loss; moments_next_loss(&chart->moments, &loss);) {
        if (loss.is_at_end && chart->event &&
            chart->moments.session->settings.selection.end == ABSENT)
            loss.time.first = loss.time.last = chart->event->time.last;
        if (loss.time.first == ABSENT || steps->of.count == 0) {
            steps->untimed.losses++;
            steps->untimed.lost_samples += loss.samples;
        } else if (!is_outside_window(chart, loss.time)) {
            size_t index = MIN(place_of(chart, loss.time.first) / steps->step, last);
            steps->of.items[index].lost_samples += loss.samples;
            for (; index <= MIN(place_of(chart, loss.time.last) / steps->step, last); index++)
                steps->of.items[index].losses++;
        }
    }
}

static tbt_status chart_event(struct charting *chart, uint64_t step, const char *file)
{
    tbt_session *session = chart->moments.session;
    const struct moment_event *event = chart->event;
    const char *name = catalog_text(session->catalog, event->name);
    if (event->time.first == ABSENT)
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: its samples have no times, so there is no timeline to draw; "
                            "'tbtool top' shows where they fell",
                            file);
    if (event->untimed_samples)
        session_warn(session, "%s: %" PRIu64 " samples of %s have no time, and are in no step",
                     file, event->untimed_samples, name);
    const struct event *described = catalog_event(session->catalog, event->event);
    chart->steps = (struct time_steps){
        .event = event->name,
        .unit = described->unit,
        .notation = event_notation(described),
        .untimed = {.samples = event->untimed_samples, .weight = event->untimed_weight}};
    chart->origin = chart->origin == ABSENT ? event->time.first : chart->origin;
    TRY(lay_out(chart, step, file));
    sum_steps(chart);
    find_peak(chart);
    for (size_t first = 0; first < chart->steps.of.count;)
        first = find_tops(chart, first);
    return TBT_OK;
}

static tbt_status chart_run(struct charting *chart, tbt_reader **reader, uint64_t step,
                            tbt_report *report)
{
    tbt_session *session = chart->moments.session;
    const uint64_t *origin = origin_watch(*reader);
    TRY(moments_gather(&chart->moments, reader));
    chart->origin = *origin;
    chart->event = moments_choose(&chart->moments);
    chart->steps.step = step;
    if (chart->event)
        TRY(chart_event(chart, step, (*reader)->name));
    mark_losses(chart);
    steps_report(&chart->steps, session->catalog, report);
    return report_failed(report) ? session_out_of_memory(session) : session_check(session);
}

tbt_status tbt_timeline(tbt_reader **reader, tbt_grouping grouping, uint64_t step_ns,
                        tbt_report **report)
{
    struct charting chart = {
        .moments = {.session = (*reader)->session,
                    .grouping = grouping == TBT_BY_NOTHING ? TBT_BY_FUNCTION : grouping}};
    *report = report_new();
    tbt_status status = chart_run(&chart, reader, step_ns, *report);
    moments_release(&chart.moments);
    steps_release(&chart.steps);
    ARRAY_RELEASE(&chart.cells);
    map_release(&chart.pairs);
    if (status != TBT_OK) {
        tbt_report_free(*report);
        *report = NULL;
    }
    return status;
}
