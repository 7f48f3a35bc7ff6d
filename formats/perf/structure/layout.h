/* A recording's events and their ids: all that is needed to take its records apart. */
#ifndef FORMATS_PERF_STRUCTURE_LAYOUT_H
#define FORMATS_PERF_STRUCTURE_LAYOUT_H

#include "formats/perf/structure/attr.h"
#include "libtrace/model/catalog.h"
#include "libtrace/session/session.h"

struct perf_event {
    struct perf_attr attr;
    struct bytes ids; /* u64s */
    uint32_t source;  /* the catalog's string that the two above point into */
    uint32_t name;    /* string; 0 if the file gives none */
    uint32_t event;   /* in the catalog, once it is there */
    bool is_off_cpu;  /* see off_cpu.h */
};

/* Zeroed but for its order, a layout is empty. */
struct perf_layout {
    enum byte_order order;
    ARRAY(struct perf_event) events;
    struct map by_id; /* to the event's index plus 1 */
};

void layout_release(struct perf_layout *layout);

/* False if `attr` is none, or there are too many. Lack of memory fails the session. */
bool layout_add(struct perf_layout *layout, tbt_session *session, struct bytes attr,
                struct bytes ids, uint32_t name);

/* Adds an event that another layout has had; false when out of memory. */
bool layout_push(struct perf_layout *layout, const struct perf_event *event);

/* Takes apart the `source` that layout_add made. */
bool event_from_source(const struct catalog *catalog, uint32_t source, enum byte_order order,
                       struct perf_event *event);

/* With one event, ids do not matter. Id 0 is the first event's. */
static inline struct perf_event *layout_find(const struct perf_layout *layout, uint64_t id)
{
    uint64_t number = layout->events.count == 1 || id == 0 ? MIN(layout->events.count, 1U)
                                                           : map_get(&layout->by_id, id, 0);
    return number ? &layout->events.items[number - 1] : NULL;
}

#endif
