/* Looks the selected events up in the catalog. */
#include "libtrace/stages/selected_events.h"

enum {
    MOST_LISTED_EVENTS = 20
};

static tbt_status refuse_event(const tbt_reader *reader, uint32_t name)
{
    tbt_session *session = reader->session;
    const struct catalog *catalog = session->catalog;
    struct map listed = {0};
    struct buffer list = {0};
    for (uint32_t id = 1; id < catalog->events.count; id++) {
        uint32_t other = catalog_event(catalog, id)->name;
        if (map_get(&listed, other, 0) || listed.entries.count > MOST_LISTED_EVENTS)
            continue;
        buffer_printf(&list, "%s%s", list.length ? ", " : "",
                      listed.entries.count < MOST_LISTED_EVENTS ? catalog_text(catalog, other)
                                                                : "...");
        list.failed |= !map_set(&listed, other, 0, 1);
    }
    tbt_status status = list.failed ? session_out_of_memory(session)
                                    : session_fail(session, TBT_BAD_REQUEST,
                                                   "%s: there is no event '%s'; it has %s",
                                                   reader->name, catalog_text(catalog, name),
                                                   list.length ? buffer_text(&list) : "none");
    buffer_release(&list);
    map_release(&listed);
    return status;
}

static tbt_status require_event(const tbt_reader *reader, uint32_t name)
{
    ARRAY_EACH(event, &reader->session->catalog->events) {
        if (event->name == name)
            return TBT_OK;
    }
    return refuse_event(reader, name);
}

tbt_status selected_events_require(const tbt_reader *reader)
{
    ARRAY_EACH(name, &reader->session->settings.selection.events)
        TRY(require_event(reader, *name));
    return TBT_OK;
}
