/* Keeps a histogram of each event's paces, and takes its median. */
#include "libtrace/stages/timeline/pace.h"

#include "libtrace/model/timeline.h"
#include "libtrace/model/weight.h"

enum {
    /* Without these bits of a double, paces that differ by under half a percent are one. */
    DROPPED_BITS = 44,
    USUAL_SAMPLE_NS = 1000000,
};

struct paced_event {
    uint32_t event; /* the first of its name */
    uint64_t samples;
    long double weight;
    bool has_times;
    struct map paces; /* how many samples have had each */
    uint64_t paced;   /* and all of them together */
};

void pace_finder_release(struct pace_finder *finder)
{
    ARRAY_EACH(event, &finder->events)
        map_release(&event->paces);
    ARRAY_RELEASE(&finder->events);
    map_release(&finder->numbers);
    map_release(&finder->last_times);
}

static bool note_pace(struct paced_event *event, double pace)
{
    uint64_t bits;
    memcpy(&bits, &pace, sizeof bits);
    struct map_entry *entry = map_entry(&event->paces, bits >> DROPPED_BITS << DROPPED_BITS, 0);
    if (entry)
        entry->value++;
    event->paced++;
    return entry != NULL;
}

static bool add_sample(struct pace_finder *finder, const tbt_batch *batch, const struct sample *row)
{
    const struct event *described = catalog_event(batch->session->catalog, row->event);
    struct map_entry *entry = map_entry(&finder->numbers, described->name, 0);
    if (entry && !entry->value &&
        ARRAY_PUSH(&finder->events, (struct paced_event){.event = row->event}))
        entry->value = finder->events.count;
    if (!entry || !entry->value)
        return false;
    struct paced_event *event = &finder->events.items[entry->value - 1];
    finder->has_further_values |= row->counters.length > 0;
    event->has_times |= row->time != ABSENT;
    if (!row->weight || weight_is_negative(event_notation(described), row->weight))
        return true;
    event->samples += row->count;
    event->weight += (long double)row->weight;
    if (row->time == ABSENT)
        return true;
    struct map_entry *last =
        map_entry(&finder->last_times, row_thread(batch, row), described->name);
    if (!last)
        return false;
    uint64_t gap = last->value && row->time >= last->value ? row->time + 1 - last->value : 0;
    last->value = row->time + 1;
    return !gap || note_pace(event, (double)gap / (double)row->weight);
}

bool pace_finder_add(struct pace_finder *finder, const tbt_batch *batch)
{
    ARRAY_EACH(row, &batch->samples) {
        if (row->shape == SHAPE_SAMPLE && !add_sample(finder, batch, row))
            return false;
    }
    return true;
}

/* 0 unless the event's weights are times. */
static long double nanoseconds_of_unit(const struct catalog *catalog, const struct event *event)
{
    static const char *const units[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
    long double length = 1;
    for (uint32_t i = 0; i < event->decimals; i++)
        length /= 10;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcmp(catalog_text(catalog, event->unit), units[i]) == 0)
            return length;
        length *= 1000;
    }
    return 0;
}

static int compare_paces(const void *left, const void *right)
{
    return COMPARE(((const struct map_entry *)left)->first,
                   ((const struct map_entry *)right)->first);
}

/* It sorts the histogram, which can take no more samples afterwards. */
static long double usual_pace(struct paced_event *event)
{
    ARRAY_SORT(&event->paces.entries, compare_paces);
    uint64_t passed = 0;
    ARRAY_EACH(entry, &event->paces.entries) {
        double pace;
        memcpy(&pace, &entry->first, sizeof pace);
        passed += entry->value;
        if (passed * 2 >= event->paced)
            return pace;
    }
    return event->samples ? USUAL_SAMPLE_NS * (long double)event->samples / event->weight : 1;
}

struct event_pace pace_finder_choose(struct pace_finder *finder, tbt_session *session)
{
    struct paced_event *chosen = NULL;
    ARRAY_EACH(event, &finder->events)
        chosen = !chosen || event->samples > chosen->samples ? event : chosen;
    if (!chosen)
        return (struct event_pace){0};
    const struct event *event = catalog_event(session->catalog, chosen->event);
    const char *name = catalog_text(session->catalog, event->name);
    if (finder->events.count > 1 || finder->has_further_values)
        session_warn(session,
                     "a timeline shows one event, so only %s is written; choose another with "
                     "--event",
                     name);
    if (!chosen->has_times)
        session_note(session, "the samples have no times, so they are laid side by side");
    struct event_pace pace = {event->name, nanoseconds_of_unit(session->catalog, event)};
    if (pace.nanoseconds > 0)
        return pace;
    pace.nanoseconds = usual_pace(chosen);
    struct buffer length = {0};
    weight_put_time(&length, (double)pace.nanoseconds);
    session_note(session, "the weights of %s are no times, so each unit is drawn as %s", name,
                 buffer_text(&length));
    buffer_release(&length);
    return pace;
}
