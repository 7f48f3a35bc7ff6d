/* Reading and updating the list of events. */
#include "formats/xml/event_list.h"

#include "formats/xml/text.h"
#include "libtrace/base/words.h"

#define PERIOD_KEY "sa="

struct item {
    struct bytes text;
    struct bytes period; /* the digits, within the text */
    struct buffer name;  /* with the modifiers that make it another event */
};

/* Takes what precedes the next separator off `text`. The commas in one of perf's names, as in
 * cpu/event=0x3c,umask=0/, separate nothing. */
static struct bytes take_until(struct bytes *text, uint8_t separator)
{
    size_t length = 0;
    while (length < text->length && text->data[length] != separator) {
        struct bytes rest = bytes_after(*text, length + 1);
        const uint8_t *closing = NULL;
        if (text->data[length] == '/' && rest.length)
            closing = memchr(rest.data, '/', rest.length);
        length = closing ? (size_t)(closing - text->data) + 1 : length + 1;
    }
    struct bytes taken = bytes_head(*text, length);
    *text = bytes_after(*text, length + 1);
    return taken;
}

static void take_item(struct bytes *list, struct item *item)
{
    item->text = take_until(list, ',');
    item->period = bytes_of(NULL, 0);
    item->name.length = 0;
    for (struct bytes rest = item->text; rest.length;) {
        struct bytes part = xml_trim(take_until(&rest, ':'));
        if (bytes_start_with(part, PERIOD_KEY)) {
            item->period = bytes_after(part, strlen(PERIOD_KEY));
        } else if (part.length && !(item->name.length && words_equal(part, "sample"))) {
            buffer_put_text(&item->name, item->name.length ? ":" : "");
            buffer_put(&item->name, part);
        }
    }
}

static void add_item(tbt_session *session, const struct item *item, uint32_t run,
                     struct map *events)
{
    struct catalog *catalog = session->catalog;
    uint32_t name = catalog_intern(catalog, buffer_bytes(&item->name));
    struct map_entry *entry = map_entry(events, name, 0);
    if (!entry) {
        session_out_of_memory(session);
        return;
    }
    if (!entry->value)
        entry->value = catalog_add_event(catalog, (struct event){.run = run, .name = name});
    struct event *event = catalog_event(catalog, (uint32_t)entry->value);
    if (entry->value && !event->period)
        event->period = xml_number(item->period, 10, 0);
    if (events->entries.count > LIMIT_EVENTS)
        session_record_failure(session, TBT_UNUSABLE,
                               "the XML's list of events is over the limit of %d", LIMIT_EVENTS);
}

void event_list_read(tbt_session *session, struct bytes list, uint32_t run)
{
    struct item item = {0};
    struct map events = {0};
    while (list.length && session_check(session) == TBT_OK) {
        take_item(&list, &item);
        if (item.name.length)
            add_item(session, &item, run, &events);
    }
    session->catalog->failed |= item.name.failed;
    buffer_release(&item.name);
    map_release(&events);
}

static void put_item(const struct item *item, const struct event *event, struct buffer *out)
{
    if (!item->period.length || !event->period || event_factor(event) == 1.0) {
        buffer_put(out, item->text);
        return;
    }
    size_t before = (size_t)(item->period.data - item->text.data);
    buffer_put(out, bytes_head(item->text, before));
    buffer_put_decimal(out, event_period(event));
    buffer_put(out, bytes_after(item->text, before + item->period.length));
}

static void put_event(const struct catalog *catalog, const struct event *event, struct buffer *out)
{
    buffer_put_text(out, out->length ? "," : "");
    buffer_put(out, catalog_bytes(catalog, event->name));
    if (event->period) {
        buffer_put_text(out, ":" PERIOD_KEY);
        buffer_put_decimal(out, event_period(event));
    }
}

void event_list_update(const struct catalog *catalog, struct bytes list, uint32_t run,
                       struct buffer *out)
{
    const uint64_t is_listed = UINT64_C(1) << 32;
    struct map events = {0}; /* by name */
    ARRAY_EACH(event, &catalog_run(catalog, run)->events)
        out->failed |= !map_set(&events, catalog_event(catalog, *event)->name, 0, *event);

    struct item item = {0};
    while (list.length && !out->failed) {
        take_item(&list, &item);
        struct map_entry *entry =
            map_entry(&events, strings_find(&catalog->strings, buffer_bytes(&item.name)), 0);
        out->failed |= !entry || item.name.failed;
        if (!entry)
            break;
        put_item(&item, catalog_event(catalog, (uint32_t)entry->value), out);
        buffer_put_text(out, list.length ? "," : "");
        entry->value |= is_listed;
    }
    ARRAY_EACH(entry, &events.entries) {
        const struct event *event = catalog_event(catalog, (uint32_t)entry->value);
        if (!(entry->value & is_listed) && !(event->flags & EVENT_NAME_GUESSED))
            put_event(catalog, event, out);
    }
    buffer_release(&item.name);
    map_release(&events);
}
