/* Matching events and units across formats. */
#include "libtrace/reports/changes/measure.h"

#include <inttypes.h>
#include <math.h>

#include "libtrace/base/words.h"
#include "libtrace/model/timeline.h"
#include "libtrace/model/weighing.h"

/* Bare numbers that add up to more than this are weights: at 1 kHz, it is a day of samples. */
static const double most_credible_samples = 1e8;

enum kinship {
    KIN_NONE,
    KIN_BARE, /* one of the two has only numbers, as folded stacks do */
    KIN_UNIT,
    KIN_NAME,
};

static const struct event *event_of(const struct ledger *ledger, const struct ledger_event *event)
{
    return catalog_event(ledger->entries.catalog, event->event);
}

static const char *name_of(const struct ledger *ledger, const struct ledger_event *event)
{
    return catalog_text(ledger->entries.catalog, event->name);
}

/* The event's unit, with all times as nanoseconds. `size` is how many of it a weight of 1 is. */
static const char *unit_of(const struct ledger *ledger, const struct ledger_event *event,
                           double *size)
{
    static const char *const times[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
    const char *unit = catalog_text(ledger->entries.catalog, event_of(ledger, event)->unit);
    *size = pow(10, -(double)event_of(ledger, event)->decimals);
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        if (strcmp(unit, times[i]) == 0) {
            *size *= pow(1000, (double)i);
            return times[0];
        }
    }
    return unit;
}

static bool is_bare(const struct ledger *ledger, const struct ledger_event *event)
{
    return !event_of(ledger, event)->unit && strcmp(name_of(ledger, event), "samples") == 0;
}

static bool is_of_spans(const struct ledger *ledger, const struct ledger_event *event)
{
    return strcmp(name_of(ledger, event), SPAN_EVENT) == 0;
}

bool ledger_run_is_timed(const struct ledger *ledger, const struct ledger_run *run)
{
    return is_of_spans(ledger, &run->events.items[run->chosen]);
}

/* Without perf's modifiers, so that cycles:u meets cycles:P. */
static struct bytes plain_name(const char *name)
{
    struct bytes whole = bytes_of_text(name);
    struct bytes head = whole;
    struct bytes modifiers;
    return words_split_last(&head, ":", &modifiers) && words_consist_of(modifiers, "ukhpPGHSD")
               ? head
               : whole;
}

static bool is_selected(const struct ledger *ledger, const struct ledger_event *event)
{
    const char *name = name_of(ledger, event);
    ARRAY_EACH(wanted, &ledger->session->settings.selection.events) {
        if (*wanted == event->name ||
            bytes_equal(catalog_bytes(ledger->entries.catalog, *wanted), plain_name(name)))
            return true;
    }
    return false;
}

static enum kinship kinship_of(const struct ledger *ledger, const struct ledger_event *one,
                               const struct ledger_event *other)
{
    double size;
    const char *unit = unit_of(ledger, one, &size);
    if (strcmp(unit, unit_of(ledger, other, &size)) == 0) {
        if (bytes_equal(plain_name(name_of(ledger, one)), plain_name(name_of(ledger, other))))
            return KIN_NAME;
        /* Any two clocks may meet. Allocated and live bytes, or two counters, must be asked for. */
        if (strcmp(unit, "nanoseconds") == 0 ||
            (is_selected(ledger, one) && is_selected(ledger, other)))
            return KIN_UNIT;
    }
    return is_bare(ledger, one) || is_bare(ledger, other) ? KIN_BARE : KIN_NONE;
}

/* Above 0 if `one` is the better to compare, in the order that `top` has. */
static int compare_merit(const struct ledger *ledger, const struct ledger_event *one,
                         const struct ledger_event *other)
{
    int order = COMPARE(is_selected(ledger, one), is_selected(ledger, other));
    order = order ? order : COMPARE(is_of_spans(ledger, one), is_of_spans(ledger, other));
    order = order ? order : COMPARE(one->led, other->led);
    return order ? order : COMPARE(one->total.samples, other->total.samples);
}

/* Chooses each run's closest kin of the event, and gives the loosest of those kinships. `odd` is
 * the run that has it. */
static enum kinship choose_kin(struct ledger *ledger, const struct ledger_event *event,
                               const struct ledger_run **odd)
{
    enum kinship loosest = KIN_NAME;
    ARRAY_EACH(run, &ledger->runs) {
        enum kinship closest = KIN_NONE;
        run->chosen = 0;
        ARRAY_EACH(other, &run->events) {
            const struct ledger_event *best = &run->events.items[run->chosen];
            enum kinship kinship = kinship_of(ledger, event, other);
            int order = COMPARE(kinship, closest);
            order = order ? order : COMPARE(other->name == event->name, best->name == event->name);
            if ((order ? order : compare_merit(ledger, other, best)) > 0) {
                closest = kinship;
                run->chosen = (uint32_t)(other - run->events.items);
            }
        }
        if (closest < loosest) {
            loosest = closest;
            *odd = run;
        }
    }
    return loosest;
}

/* The first run that has a selected event; else the first that says what it counts. */
static const struct ledger_run *leading_run(const struct ledger *ledger)
{
    const struct ledger_run *leader = NULL;
    ARRAY_EACH(run, &ledger->runs) {
        ARRAY_EACH(event, &run->events) {
            if (is_selected(ledger, event))
                return run;
            leader = leader || is_bare(ledger, event) ? leader : run;
        }
    }
    return leader ? leader : ledger->runs.items;
}

static void put_events(const struct ledger *ledger, const struct ledger_run *run,
                       struct buffer *out)
{
    buffer_printf(out, "%s has", run->name);
    ARRAY_EACH(event, &run->events) {
        double size;
        const char *unit = unit_of(ledger, event, &size);
        buffer_printf(out, "%s %s (%s)", event == run->events.items ? "" : ",",
                      name_of(ledger, event), *unit ? unit : "a count");
    }
}

static tbt_status refuse(const struct ledger *ledger, const struct ledger_run *leader,
                         const struct ledger_run *odd)
{
    struct buffer text = {0};
    put_events(ledger, leader, &text);
    if (odd) {
        buffer_put_text(&text, ", and ");
        put_events(ledger, odd, &text);
    }
    tbt_status status =
        odd ? session_fail(ledger->session, TBT_BAD_REQUEST,
                           "the events cannot be compared: %s; record the same event in both, or "
                           "name two of one unit with an --event for each",
                           buffer_text(&text))
            : session_fail(ledger->session, TBT_BAD_REQUEST,
                           "no run has samples of the event that --event names; %s",
                           buffer_text(&text));
    buffer_release(&text);
    return status;
}

/* In a list of weights, a good part of the stacks have just one sample. */
static double lower_quartile(const struct ledger_event *event)
{
    uint64_t rows = 0;
    for (int bits = 0; bits < WEIGHT_CLASSES; bits++)
        rows += event->classes[bits];
    int bits = 0;
    for (uint64_t seen = event->classes[0]; seen * 4 < rows; seen += event->classes[bits])
        bits++;
    return ldexp(2, bits);
}

/* Bare numbers are samples or weights of the other event: whichever total they are nearer to. */
static void scale_bare_run(const struct ledger *ledger, struct ledger_run *run,
                           const struct ledger_event *lead, double lead_scale)
{
    const struct ledger_event *own = &run->events.items[run->chosen];
    const struct event *event = event_of(ledger, lead);
    double each = (double)event_sample_weight(event);
    each = each > 0 ? each : lead->total.weight / lead->total.samples / event_factor(event);
    double size;
    unit_of(ledger, own, &size);
    double total = own->total.weight * size;
    bool are_samples = !is_of_spans(ledger, lead) && total * sqrt(each) < lead->total.weight;
    run->scale = size * lead_scale * (are_samples ? each : 1);
    run->grain = are_samples ? 0 : each * lead_scale;
    session_note(ledger->session, "%s does not say what it counts; taking its numbers for %s of %s",
                 run->name, are_samples ? "samples, at the other run's rate," : "weights",
                 name_of(ledger, lead));
}

/* 0 if the run does not say. */
static uint64_t interval_of(const struct ledger *ledger, const struct ledger_event *event)
{
    struct catalog *catalog = ledger->entries.catalog;
    struct buffer key = {0};
    buffer_printf(&key, PROPERTY_SAMPLED_EACH "%s", name_of(ledger, event));
    uint64_t interval = run_number(catalog, event_of(ledger, event)->run, buffer_text(&key));
    catalog->failed |= key.failed;
    buffer_release(&key);
    return interval;
}

/* A busy JVM takes fewer samples than it is set to, so this is no more than an estimate. */
static void even_out_intervals(const struct ledger *ledger, struct ledger_run *run,
                               const struct ledger_event *lead)
{
    uint64_t own = interval_of(ledger, &run->events.items[run->chosen]);
    uint64_t usual = interval_of(ledger, lead);
    if (!own || !usual || own == usual)
        return;
    run->scale *= (double)own / (double)usual;
    session_warn(ledger->session,
                 "%s was sampled every %" PRIu64 " us and the first run every %" PRIu64
                 " us; its counts are "
                 "scaled, which is only roughly right, so record both with the same settings",
                 run->name, own / 1000, usual / 1000);
}

static void scale_run(const struct ledger *ledger, struct ledger_run *run,
                      const struct ledger_event *lead, double one)
{
    const struct ledger_event *own = &run->events.items[run->chosen];
    double size;
    if (is_bare(ledger, own) && !is_bare(ledger, lead)) {
        unit_of(ledger, lead, &size);
        scale_bare_run(ledger, run, lead, size * one);
        return;
    }
    unit_of(ledger, own, &size);
    run->scale = size * one;
    even_out_intervals(ledger, run, lead);
    if (is_bare(ledger, own) && own->total.samples > most_credible_samples) {
        run->grain = lower_quartile(own) * run->scale;
        session_note(ledger->session,
                     "%s seems to hold weights, so its number of samples is estimated", run->name);
    } else if (own->name != lead->name) {
        session_note(ledger->session, "comparing %s with %s", name_of(ledger, lead),
                     name_of(ledger, own));
    }
}

static tbt_status scale_runs(struct ledger *ledger, const struct ledger_event *lead,
                             struct compared_measure *measure)
{
    double size;
    *measure = (struct compared_measure){lead->name, unit_of(ledger, lead, &size), 0};
    ARRAY_EACH(run, &ledger->runs) {
        const struct ledger_event *own = &run->events.items[run->chosen];
        if (event_of(ledger, own)->flags & EVENT_SIGNED)
            return session_fail(ledger->session, TBT_BAD_REQUEST,
                                "%s is itself a difference, with weights below zero; compare the "
                                "runs that it was made from",
                                run->name);
        if (own->total.weight <= 0)
            return session_fail(ledger->session, TBT_UNUSABLE,
                                "%s: the samples of %s weigh nothing; choose another with --event",
                                run->name, name_of(ledger, own));
        if (strcmp(measure->unit, "nanoseconds") != 0)
            measure->decimals = MAX(measure->decimals, event_of(ledger, own)->decimals);
    }
    ARRAY_EACH(run, &ledger->runs)
        scale_run(ledger, run, lead, pow(10, measure->decimals));
    return TBT_OK;
}

static bool may_lead(const struct ledger *ledger, const struct ledger_event *event)
{
    return !ledger->session->settings.selection.events.count || is_selected(ledger, event);
}

/* The event with the most merit, if every run has it. That spares a search through all pairs. */
static const struct ledger_event *obvious_lead(struct ledger *ledger,
                                               const struct ledger_run *leader)
{
    const struct ledger_event *best = NULL;
    ARRAY_EACH(event, &leader->events) {
        if (may_lead(ledger, event) && (!best || compare_merit(ledger, event, best) > 0))
            best = event;
    }
    const struct ledger_run *odd;
    return best && choose_kin(ledger, best, &odd) == KIN_NAME ? best : NULL;
}

tbt_status ledger_choose_event(struct ledger *ledger, struct compared_measure *measure)
{
    ARRAY_EACH(run, &ledger->runs) {
        if (!run->events.count)
            return session_fail(ledger->session, TBT_UNUSABLE,
                                "%s has no samples to compare; 'tbtool info' shows what it holds",
                                run->name);
    }
    const struct ledger_run *leader = leading_run(ledger);
    const struct ledger_run *odd = NULL;
    const struct ledger_event *lead = obvious_lead(ledger, leader);
    enum kinship closest = lead ? KIN_NAME : KIN_NONE;
    ARRAY_EACH(event, &leader->events) {
        if (!may_lead(ledger, event) ||
            (closest == KIN_NAME && compare_merit(ledger, event, lead) <= 0))
            continue;
        enum kinship kinship = choose_kin(ledger, event, &odd);
        if (kinship > closest ||
            (lead && kinship == closest && compare_merit(ledger, event, lead) > 0)) {
            closest = kinship;
            lead = event;
        }
    }
    if (!lead)
        return refuse(ledger, leader, odd);
    choose_kin(ledger, lead, &odd);
    return scale_runs(ledger, lead, measure);
}
