/* A recording's events and their ids. */
#include "formats/perf/structure/layout.h"

#include "libtrace/base/limits.h"

void layout_release(struct perf_layout *layout)
{
    ARRAY_RELEASE(&layout->events);
    map_release(&layout->by_id);
}

bool event_from_source(const struct catalog *catalog, uint32_t source, enum byte_order order,
                       struct perf_event *event)
{
    struct cursor cursor = cursor_over(catalog_bytes(catalog, source), order);
    struct bytes attr = cursor_blob(&cursor);
    *event = (struct perf_event){.ids = cursor_rest(&cursor), .source = source};
    return event->ids.length % WORD == 0 && attr_decode(attr, order, &event->attr);
}

bool layout_push(struct perf_layout *layout, const struct perf_event *event)
{
    bool added = ARRAY_PUSH(&layout->events, *event);
    for (struct cursor cursor = cursor_over(event->ids, layout->order);
         added && cursor_left(&cursor);)
        added = map_set(&layout->by_id, cursor_u64(&cursor), 0, layout->events.count);
    return added;
}

bool layout_add(struct perf_layout *layout, tbt_session *session, struct bytes attr,
                struct bytes ids, uint32_t name)
{
    struct perf_event event;
    if (layout->events.count >= LIMIT_EVENTS || !attr_decode(attr, layout->order, &event.attr))
        return false;
    struct buffer source = {0};
    buffer_put_blob(&source, attr);
    buffer_put(&source, bytes_head(ids, ids.length - ids.length % WORD));
    uint32_t string = source.failed ? 0 : catalog_intern(session->catalog, buffer_bytes(&source));
    buffer_release(&source);

    bool added = event_from_source(session->catalog, string, layout->order, &event);
    event.name = name;
    added = added && layout_push(layout, &event);
    if (!added)
        session_out_of_memory(session);
    return added;
}
