/* Plans the writing of one recording as it was. */
#include "formats/perf/writing/plan.h"

#include "formats/perf/structure/header.h"
#include "formats/perf/structure/simpleperf.h"
#include "libtrace/model/weighing.h"

void plan_release(struct plan *plan)
{
    ARRAY_RELEASE(&plan->runs);
    ARRAY_RELEASE(&plan->routes);
    layout_release(&plan->layout);
    buffer_release(&plan->untold_ids);
}

tbt_status plan_refuse(const struct plan *plan, const char *reason, const char *way_out)
{
    return session_fail(plan->session, TBT_UNUSABLE, "%s: perf.data cannot hold this: %s; %s",
                        plan->name, reason, way_out);
}

struct perf_event plan_source_of(const struct catalog *catalog, uint32_t event)
{
    const struct run *run = catalog_run(catalog, catalog_event(catalog, event)->run);
    struct perf_event source;
    if (strcmp(catalog_text(catalog, run->format), "perf") != 0 ||
        !event_from_source(catalog, catalog_event(catalog, event)->source, run->order, &source))
        return (struct perf_event){0};
    return source;
}

void plan_follow_stages(struct perf_attr *attr, const struct event *event)
{
    if (event->flags & EVENT_UNWOUND && attr_has_snapshots(attr)) {
        attr->sample_type = (attr->sample_type & ~(uint64_t)SAMPLE_SNAPSHOT) | SAMPLE_CALLCHAIN;
        attr->flags &= ~(uint64_t)ATTR_EXCLUDE_USER_CHAIN;
        attr->user_registers = attr->user_stack_size = 0;
    }
    double factor = event_factor(event);
    if (factor == 1.0)
        return;
    if (!(attr->sample_type & SAMPLE_READ && attr->read_format & READ_ID))
        attr->sample_type |= SAMPLE_PERIOD;
    if (attr->flags & ATTR_FREQUENCY)
        attr->period = MAX((uint64_t)((double)event->frequency / factor + 0.5), 1U);
    else
        attr->period = event_period(event);
}

static struct perf_event source_after_stages(const struct catalog *catalog, uint32_t number)
{
    const struct event *event = catalog_event(catalog, number);
    struct perf_event source = plan_source_of(catalog, number);
    plan_follow_stages(&source.attr, event);
    if (source.attr.size && run_number(catalog, event->run, PROPERTY_MULTIPLEXED))
        source.attr.sample_type |= SAMPLE_PERIOD;
    source.name = event->name;
    source.event = number;
    return source;
}

static bool are_alike(const struct perf_event *one, const struct perf_event *other)
{
    const struct perf_attr *attr = &one->attr;
    return attr->size && other->attr.size && attr->sample_type == other->attr.sample_type &&
           attr->read_format == other->attr.read_format &&
           attr->branch_type == other->attr.branch_type &&
           (attr->sample_type & SAMPLE_PERIOD || attr->period == other->attr.period) &&
           bytes_equal(one->ids, other->ids);
}

static bool is_same_recording(const struct catalog *catalog, uint32_t one_number,
                              uint32_t other_number)
{
    const struct run *one = catalog_run(catalog, one_number);
    const struct run *other = catalog_run(catalog, other_number);
    if (one->id != other->id || one->order != other->order ||
        one->events.count != other->events.count || one->events.count == 0)
        return false;
    for (size_t i = 0; i < one->events.count; i++) {
        struct perf_event event = source_after_stages(catalog, one->events.items[i]);
        struct perf_event twin =
            one == other ? event : source_after_stages(catalog, other->events.items[i]);
        if (!are_alike(&event, &twin))
            return false;
    }
    return true;
}

struct sample_route plan_route_to(const struct plan *plan, uint32_t event,
                                  const struct perf_event *to)
{
    const struct catalog *catalog = plan->session->catalog;
    struct perf_attr from = plan_source_of(catalog, event).attr;
    bool is_off_cpu = catalog_event(catalog, event)->flags & EVENT_LATE_TOTALS;
    return (struct sample_route){.from = from,
                                 .to = to,
                                 .layout = &plan->layout,
                                 .has_sleepers = is_off_cpu && from.sample_type & SAMPLE_RAW};
}

static tbt_status route_run(struct plan *plan, uint32_t run)
{
    const struct catalog *catalog = plan->session->catalog;
    if (!ARRAY_EXTEND_TO(&plan->routes, catalog->events.count))
        return session_out_of_memory(plan->session);
    for (size_t i = 0; i < plan->layout.events.count; i++) {
        uint32_t event = catalog_run(catalog, run)->events.items[i];
        struct sample_route *route = &plan->routes.items[event];
        *route = plan_route_to(plan, event, &plan->layout.events.items[i]);
        bool is_unwound = attr_has_snapshots(&route->from) &&
                          catalog_event(catalog, event)->flags & EVENT_UNWOUND;
        bool drops_deferral =
            plan->session->settings.compat && route->from.flags & ATTR_DEFER_CHAIN;
        route->keeps_ids = true;
        route->keeps_chain = !is_unwound && !drops_deferral;
    }
    return TBT_OK;
}

static bool differs_from_source(const struct perf_attr *attr, enum byte_order order)
{
    struct perf_attr source;
    return !attr_decode(attr->raw, order, &source) || source.type != attr->type ||
           source.period != attr->period || source.sample_type != attr->sample_type ||
           source.flags != attr->flags || source.branch_type != attr->branch_type;
}

static void learn_late_ids(struct plan *plan, uint32_t run)
{
    struct catalog *catalog = plan->session->catalog;
    simpleperf_learn_ids(&plan->layout, run_bytes(catalog, run, PROPERTY_LATE_IDS),
                         &plan->untold_ids);
    catalog->failed |= plan->untold_ids.failed;
}

/* perf knows no record that adds ids, so with --compat the header gets those that have come. */
static void put_late_ids_in_header(struct plan *plan)
{
    struct catalog *catalog = plan->session->catalog;
    for (size_t i = 0; i < plan->layout.events.count && plan->untold_ids.length; i++) {
        struct perf_event *event = &plan->layout.events.items[i];
        struct buffer ids = {.order = plan->layout.order};
        buffer_put(&ids, event->ids);
        for (struct cursor entries = cursor_over(buffer_bytes(&plan->untold_ids), ids.order);
             cursor_left(&entries);) {
            bool is_its = cursor_u64(&entries) == i;
            buffer_put(&ids, bytes_head(cursor_bytes(&entries, WORD), is_its ? WORD : 0));
        }
        catalog->failed |= ids.failed;
        event->ids = catalog_bytes(catalog, catalog_intern(catalog, buffer_bytes(&ids)));
        plan->has_new_attrs = true;
        buffer_release(&ids);
    }
    plan->untold_ids.length = 0;
}

static tbt_status plan_as_recorded(struct plan *plan)
{
    struct catalog *catalog = plan->session->catalog;
    const struct run *run = catalog_run(catalog, plan->runs.items[0]);
    plan->layout.order = run->order;
    plan->is_rebuilt = run_number(catalog, plan->runs.items[0], PROPERTY_REBUILT);
    features_load(&plan->features, catalog, plan->runs.items[0]);
    if (run->events.count > LIMIT_EVENTS)
        return plan_refuse(plan, "there are too many events", "select some with --event");
    if (!ARRAY_RESERVE(&plan->layout.events, run->events.count))
        return session_out_of_memory(plan->session);
    ARRAY_EACH(event, &run->events) {
        struct perf_event source = source_after_stages(catalog, *event);
        if (!layout_push(&plan->layout, &source))
            return session_out_of_memory(plan->session);
    }
    ARRAY_EACH(part, &plan->runs) {
        TRY(route_run(plan, *part));
        learn_late_ids(plan, *part);
    }
    if (plan->session->settings.compat)
        put_late_ids_in_header(plan);
    return TBT_OK;
}

/* perf refuses a whole file for a tracepoint whose format it lacks, as in every killed recording.
 */
static void disguise_tracepoints(struct plan *plan)
{
    ARRAY_EACH(event, &plan->layout.events) {
        if (event->attr.type != EVENT_TYPE_TRACEPOINT || plan->features.of[FEATURE_TRACING_DATA])
            continue;
        if (!plan->is_rebuilt && !plan->is_combined && !plan->session->settings.compat) {
            plan->is_too_new = true;
            continue;
        }
        event->attr.type = EVENT_TYPE_RAW;
        session_warn(plan->session,
                     "the tracepoints' formats are not in the recording, so perf will count their "
                     "samples but cannot show their fields");
    }
}

/* perf steps through the attrs by their own size, so all get the same. */
static void settle_attrs(struct plan *plan)
{
    uint32_t size = 0;
    ARRAY_EACH(event, &plan->layout.events) {
        struct perf_attr *attr = &event->attr;
        plan->has_new_attrs |= differs_from_source(attr, plan->layout.order);
        if (attr->size > attr->raw.length || !bytes_are_zero(bytes_after(attr->raw, attr->size)))
            attr->size = (uint32_t)attr->raw.length;
        plan->is_too_new |= attr_is_too_new(attr);
        plan->has_new_attrs |= plan->session->settings.compat && attr_is_too_new(attr);
        if (plan->session->settings.compat)
            attr_make_compatible(attr);
        size = MAX(size, attr->size);
    }
    ARRAY_EACH(event, &plan->layout.events)
        event->attr.size = size;
}

tbt_status plan_make(struct plan *plan, const tbt_batch *first)
{
    if (plan->runs.count == 0)
        return plan_refuse(plan, "the input describes no run", "there is nothing to write");
    ARRAY_EACH(run, &plan->runs)
        plan->is_combined |= !is_same_recording(plan->session->catalog, plan->runs.items[0], *run);
    TRY(plan->is_combined ? plan_combine(plan, first) : plan_as_recorded(plan));
    if (plan->layout.events.count == 0)
        return plan_refuse(plan, "the input describes no event", "there is nothing to write");
    disguise_tracepoints(plan);
    settle_attrs(plan);
    return TBT_OK;
}

bool plan_has_run(const struct plan *plan, uint32_t run)
{
    ARRAY_EACH(known, &plan->runs) {
        if (*known == run)
            return true;
    }
    return false;
}

tbt_status plan_admit(struct plan *plan, uint32_t run)
{
    if (!plan->is_combined)
        learn_late_ids(plan, run);
    if (plan->untold_ids.length && plan->session->settings.compat && plan->layout.events.count > 1)
        return plan_refuse(plan, "an event gets further ids after the first samples",
                           "'tbtool merge --compat' sees them all first");
    if (plan_has_run(plan, run))
        return TBT_OK;
    const struct catalog *catalog = plan->session->catalog;
    if (plan->is_combined || catalog_run(catalog, run)->events.count != plan->layout.events.count ||
        !is_same_recording(catalog, plan->runs.items[0], run))
        return plan_refuse(plan, "a different run follows the first",
                           "'tbtool merge' joins them, and --to tb keeps both");
    return ARRAY_PUSH(&plan->runs, run) ? route_run(plan, run)
                                        : session_out_of_memory(plan->session);
}
