/* A name is looked up once in a run, and gets one node in each batch. */
#include "libtrace/model/timeline_names.h"

#include "libtrace/model/timeline.h"

struct name_node {
    uint64_t batch; /* in which `node` is that name's */
    uint32_t node;
    uint32_t symbol;
};

void timeline_names_release(struct timeline_names *names)
{
    ARRAY_RELEASE(&names->nodes);
}

enum row_kind kind_of_shape(enum row_shape shape)
{
    return shape_is_on_thread(shape) ? KIND_SPAN
           : shape_is_async(shape)   ? KIND_ASYNC
           : shape_is_flow(shape)    ? KIND_FLOW
           : shape == SHAPE_COUNTER  ? KIND_COUNTER
           : shape == SHAPE_STATE    ? KIND_METADATA
                                     : KIND_INSTANT;
}

const char *kind_name(enum row_kind kind)
{
    static const char *const words[KIND_COUNT] = {SPAN_EVENT, "instant",    "counter",    "async",
                                                  "flow",     "metadata",   "scheduling", "ftrace",
                                                  "log",      "statistics", "other"};
    return words[kind];
}

enum row_kind row_carried_kind(const tbt_batch *batch, const struct sample *row)
{
    const struct catalog *catalog = batch->session->catalog;
    const struct event *event = catalog_event(catalog, row->event);
    if (!(event->flags & EVENT_TRACE) || !(event->flags & EVENT_TIMELINE))
        return KIND_SPAN;
    enum row_kind kind = KIND_SCHEDULING;
    while (kind < KIND_OTHER && strcmp(catalog_text(catalog, event->name), kind_name(kind)) != 0)
        kind++;
    return kind;
}

uint32_t timeline_make_event(struct timeline_names *names, enum row_kind kind, tbt_batch *batch)
{
    struct catalog *catalog = batch->session->catalog;
    struct event event = {
        .run = names->run,
        .name = catalog_intern_text(catalog, kind_name(kind)),
        .unit = kind == KIND_SPAN ? catalog_intern_text(catalog, "nanoseconds") : 0,
        .flags = EVENT_TIMELINE | (kind >= KIND_SCHEDULING ? EVENT_TRACE : 0),
    };
    names->events[kind] = catalog_add_event(catalog, event);
    batch_announce_run(batch, names->run);
    return names->events[kind];
}

uint32_t timeline_node(struct timeline_names *names, uint32_t name, tbt_batch *batch)
{
    if (!name)
        return 0;
    if (name >= names->nodes.count && !ARRAY_EXTEND_TO(&names->nodes, (size_t)name + 1)) {
        batch->failed = true;
        return 0;
    }
    struct name_node *known = &names->nodes.items[name];
    if (known->batch == names->batches)
        return known->node;
    if (!known->symbol)
        known->symbol = catalog_intern_symbol(batch->session->catalog,
                                              (struct symbol){.start = ABSENT, .name = name});
    struct frame frame = {.symbol = known->symbol, .form = FRAME_NAME};
    known->batch = names->batches;
    known->node = batch_push_node(batch, 0, batch_add_frame(batch, &frame));
    return known->node;
}
