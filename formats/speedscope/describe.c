/* The events and threads of a speedscope file. A unit makes an event and a name a thread, but
 * tbtool's own titles say more: "NAME PID/TID (EVENT)". */
#include <math.h>

#include "formats/speedscope/document.h"
#include "libtrace/base/words.h"

#define MOST_TOTAL 1e18 /* of an event, in its decimals */

static const struct {
    const char *name;
    uint32_t places;
} time_units[] = {{"nanoseconds", 0}, {"microseconds", 3}, {"milliseconds", 6}, {"seconds", 9}};

/* Takes " (EVENT)" off a title; empty if there is none. */
static struct bytes take_event_name(struct bytes *title)
{
    struct bytes name;
    if (!bytes_end_with(*title, ")") || !words_split_last(title, " (", &name))
        return bytes_of(NULL, 0);
    return bytes_head(name, name.length - 1);
}

/* The writer names events only where it has several, and then in every title. */
static bool titles_name_events(const struct speedscope_document *document,
                               const struct catalog *catalog)
{
    struct bytes first = {0};
    bool differ = false;
    ARRAY_EACH(profile, &document->profiles) {
        struct bytes title = catalog_bytes(catalog, profile->name);
        struct bytes name = take_event_name(&title);
        if (!name.length)
            return false;
        first = first.length ? first : name;
        differ |= !bytes_equal(first, name);
    }
    return differ;
}

static struct bytes take_ids(struct speedscope_profile *profile, struct bytes title)
{
    struct bytes name = title, ids;
    uint64_t pid, tid;
    if (words_split_last(&name, " ", &ids) && word_as_decimal(words_take_until(&ids, '/'), &pid) &&
        word_as_decimal(ids, &tid) && pid < ABSENT_ID && tid < ABSENT_ID) {
        profile->pid = (uint32_t)pid;
        profile->tid = (uint32_t)tid;
        return words_equal(name, "thread") ? bytes_of(NULL, 0) : name;
    }
    return words_equal(title, "all threads") ? bytes_of(NULL, 0) : title;
}

static struct event event_of_unit(struct catalog *catalog, struct speedscope_profile *profile)
{
    const char *unit = catalog_text(catalog, profile->unit);
    for (size_t i = 0; i < COUNT_OF(time_units); i++) {
        if (strcmp(unit, time_units[i].name) != 0)
            continue;
        profile->is_time = true;
        profile->places = time_units[i].places;
        return (struct event){.name = catalog_intern_text(catalog, "time"),
                              .unit = catalog_intern_text(catalog, time_units[0].name)};
    }
    if (strcmp(unit, "bytes") == 0)
        return (struct event){.name = profile->unit, .unit = profile->unit};
    return (struct event){.name = catalog_intern_text(catalog, "samples")};
}

/* Times are whole nanoseconds. Other values keep as many decimals as their total leaves room for.
 */
static void choose_decimals(struct speedscope_document *document, struct catalog *catalog)
{
    double total = 0;
    ARRAY_EACH(profile, &document->profiles)
        total += profile->is_time ? 0 : profile->bulk;
    ARRAY_EACH(profile, &document->profiles) {
        struct event *event = catalog_event(catalog, profile->event);
        while (profile->event && !profile->is_time && event->decimals < profile->decimals &&
               total * pow(10, event->decimals + 1) < MOST_TOTAL)
            event->decimals++;
    }
    ARRAY_EACH(profile, &document->profiles)
        profile->places += catalog_event(catalog, profile->event)->decimals;
}

void speedscope_describe(struct speedscope_document *document, uint32_t run)
{
    struct catalog *catalog = document->stacks.session->catalog;
    struct bytes exporter = catalog_bytes(catalog, document->exporter);
    struct bytes name = catalog_bytes(catalog, document->name);
    bool is_own = words_equal(exporter, "tbtool");
    bool names_events = is_own && titles_name_events(document, catalog);
    if (!is_own)
        run_set(catalog, run, PROPERTY_RECORDER, exporter);
    else if (!words_equal(name, "profile"))
        run_set(catalog, run, PROPERTY_COMMAND, name);
    struct map events = {0};
    ARRAY_EACH(profile, &document->profiles) {
        struct bytes title = catalog_bytes(catalog, profile->name);
        struct event event = event_of_unit(catalog, profile);
        event.run = run;
        event.flags = EVENT_NAME_GUESSED;
        if (names_events && events.entries.count < LIMIT_EVENTS / 2) {
            event.name = catalog_intern(catalog, take_event_name(&title));
            event.flags = 0;
        }
        profile->pid = profile->tid = ABSENT_ID;
        profile->thread_name = catalog_intern(catalog, is_own ? take_ids(profile, title) : title);
        struct map_entry *entry = map_entry(&events, event.name, event.unit);
        if (entry && !entry->value)
            entry->value = catalog_add_event(catalog, event);
        profile->event = entry ? (uint32_t)entry->value : 0;
        document->failed |= !entry;
    }
    map_release(&events);
    choose_decimals(document, catalog);
}
