/* Plans a perf.data for different runs, or for a run that another recorder made. */
#include "formats/perf/writing/plan.h"
#include "libtrace/model/run_time.h"

#define COMMON_FIELDS (SAMPLE_IP | SAMPLE_TID | SAMPLE_PERIOD)
/* What can go along only if it is alike in all the events of a name. */
#define CARRIED_FIELDS \
    (OPAQUE_FIELDS & ~(uint64_t)(SAMPLE_IDENTIFIER | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_READ))
#define KEEP_ALL "--to tb keeps everything"

/* All the events of one name. */
struct family {
    struct perf_attr attr;
    uint32_t first;
};

struct combination {
    struct plan *plan;
    ARRAY(struct family) families;
    struct map by_name; /* to an index plus 1 */
    uint64_t columns;
    uint64_t foreign_columns;
};

static uint64_t columns_shown_by(const tbt_batch *batch)
{
    uint64_t columns = SAMPLE_CALLCHAIN;
    for (size_t i = 0; batch && i < batch->samples.count; i++) {
        columns |= batch->samples.items[i].time != ABSENT ? SAMPLE_TIME : 0;
        columns |= batch->samples.items[i].cpu != ABSENT_ID ? SAMPLE_CPU : 0;
    }
    return columns;
}

static struct perf_attr attr_of(const struct combination *combination, uint32_t number)
{
    const struct catalog *catalog = combination->plan->session->catalog;
    const struct event *event = catalog_event(catalog, number);
    struct perf_attr attr = plan_source_of(catalog, number).attr;
    if (attr.size) {
        plan_follow_stages(&attr, event);
        if (catalog_run(catalog, event->run)->order != combination->plan->layout.order)
            attr.raw = bytes_of(NULL, 0);
        return attr;
    }
    bool is_time =
        strcmp(catalog_text(catalog, event->unit), "nanoseconds") == 0 && !event->decimals;
    /* Its name is in the header. A raw event claims nothing about what was counted. */
    return (struct perf_attr){.type = EVENT_TYPE_RAW,
                              .size = COMPATIBLE_ATTR,
                              .config =
                                  combination->families.count | (is_time ? FOREIGN_TIME_CONFIG : 0),
                              .period = event_period(event),
                              .flags = ATTR_MMAP | ATTR_COMM,
                              .sample_type = combination->foreign_columns};
}

static tbt_status join_family(struct plan *plan, struct family *family,
                              const struct perf_attr *attr)
{
    struct perf_attr *joint = &family->attr;
    uint64_t unshared = (joint->sample_type ^ attr->sample_type) & CARRIED_FIELDS;
    if (unshared & SAMPLE_SNAPSHOT || joint->user_registers != attr->user_registers)
        return plan_refuse(plan,
                           "only some of the inputs have stack memory, or their registers differ",
                           "add --unwind, or write a .tb");
    if (unshared || joint->branch_type != attr->branch_type ||
        joint->interrupt_registers != attr->interrupt_registers)
        return plan_refuse(plan, "the inputs record different fields for the same event", KEEP_ALL);
    if (joint->type == EVENT_TYPE_TRACEPOINT && joint->config != attr->config)
        return plan_refuse(plan, "the inputs number their tracepoints differently", KEEP_ALL);
    /* Each sample has its own period. The attr gets the coarsest, which readers judge them by. */
    bool is_coarser = joint->flags & attr->flags & ATTR_FREQUENCY
                          ? attr->period < joint->period
                          : attr_period(attr) > attr_period(joint);
    if (is_coarser) {
        joint->period = attr->period;
        joint->flags = (joint->flags & ~(uint64_t)ATTR_FREQUENCY) | (attr->flags & ATTR_FREQUENCY);
    }
    joint->sample_type |= attr->sample_type & SAMPLE_CALLCHAIN;
    return TBT_OK;
}

static tbt_status add_event(struct combination *combination, uint32_t number)
{
    struct plan *plan = combination->plan;
    const struct event *event = catalog_event(plan->session->catalog, number);
    struct perf_attr attr = attr_of(combination, number);
    if (event->flags & EVENT_AUXILIARY)
        return plan_refuse(plan, "a hardware trace cannot be joined with another run", KEEP_ALL);
    if (attr.sample_type & CARRIED_FIELDS && attr.raw.length == 0)
        return plan_refuse(plan, "the inputs are of different byte orders", KEEP_ALL);
    if (attr.sample_type & SAMPLE_READ)
        session_note(plan->session, "each member of a counter group gets samples of its own");
    combination->columns |= attr.sample_type & (SAMPLE_TIME | SAMPLE_CPU);

    struct map_entry *entry = map_entry(&combination->by_name, event->name, 0);
    if (entry && entry->value)
        return join_family(plan, &combination->families.items[entry->value - 1], &attr);
    if (!entry || !ARRAY_PUSH(&combination->families, (struct family){attr, number}))
        return session_out_of_memory(plan->session);
    entry->value = combination->families.count;
    return TBT_OK;
}

static tbt_status lay_out(struct combination *combination, const struct family *family)
{
    struct plan *plan = combination->plan;
    struct perf_attr attr = family->attr;
    attr.sample_type = (attr.sample_type & (CARRIED_FIELDS | SAMPLE_CALLCHAIN)) | COMMON_FIELDS |
                       combination->columns |
                       (combination->families.count > 1 ? SAMPLE_IDENTIFIER : 0);
    attr.read_format = 0;
    attr.flags |= ATTR_SAMPLE_ID_ALL;
    struct buffer encoded = {.order = plan->layout.order};
    buffer_put_u64(&encoded, plan->layout.events.count + 1);
    attr_encode(&attr, &encoded);
    struct bytes id = bytes_head(buffer_bytes(&encoded), WORD);
    uint32_t name = catalog_event(plan->session->catalog, family->first)->name;
    if (encoded.failed)
        session_out_of_memory(plan->session);
    bool added = layout_add(&plan->layout, plan->session, bytes_after(buffer_bytes(&encoded), WORD),
                            id, name);
    buffer_release(&encoded);
    if (!added)
        return plan_refuse(plan, "there are too many events", KEEP_ALL);
    ARRAY_LAST(&plan->layout.events)->event = family->first;
    return TBT_OK;
}

static void take_wall_clock(struct plan *plan)
{
    struct catalog *catalog = plan->session->catalog;
    uint64_t first = ABSENT;
    ARRAY_EACH(run, &plan->runs) {
        uint64_t offset;
        if (!run_wall_offset(catalog, *run, &offset) || offset > INT64_MAX ||
            (first != ABSENT && !offsets_agree(first, offset)))
            return;
        first = first == ABSENT ? offset : first;
    }
    feature_put_clock(&plan->features, catalog, plan->layout.order, first, 0);
}

static tbt_status take_features(struct plan *plan)
{
    struct catalog *catalog = plan->session->catalog;
    features_describe(&plan->features, catalog, plan->runs.items[0], plan->layout.order);
    take_wall_clock(plan);
    const char *architecture = "";
    ARRAY_EACH(run, &plan->runs) {
        struct feature_set features;
        features_load(&features, catalog, *run);
        uint32_t *tracing = &plan->features.of[FEATURE_TRACING_DATA];
        if (features.of[FEATURE_TRACING_DATA] && *tracing &&
            *tracing != features.of[FEATURE_TRACING_DATA])
            session_warn(plan->session, "perf.data has room for one set of tracepoint formats, so "
                                        "the first input's are used for all");
        *tracing = *tracing ? *tracing : features.of[FEATURE_TRACING_DATA];
        if (features.of[FEATURE_SIMPLEPERF_FILES] || features.of[FEATURE_SIMPLEPERF_FILES2])
            session_warn(plan->session,
                         "the symbols that simpleperf recorded are left out; " KEEP_ALL);
        const char *own = run_text(catalog, *run, PROPERTY_ARCHITECTURE);
        if (*own && *architecture && strcmp(own, architecture) != 0)
            return plan_refuse(plan, "the inputs are of different architectures", KEEP_ALL);
        architecture = *own ? own : architecture;
    }
    return TBT_OK;
}

static tbt_status combine(struct combination *combination)
{
    struct plan *plan = combination->plan;
    const struct catalog *catalog = plan->session->catalog;
    ARRAY_EACH(run, &plan->runs) {
        ARRAY_EACH(event, &catalog_run(catalog, *run)->events)
            TRY(add_event(combination, *event));
    }
    if (combination->families.count == 0)
        return TBT_OK;
    ARRAY_EACH(family, &combination->families)
        TRY(lay_out(combination, family));
    if (!ARRAY_EXTEND_TO(&plan->routes, catalog->events.count))
        return session_out_of_memory(plan->session);
    ARRAY_EACH(run, &plan->runs) {
        ARRAY_EACH(event, &catalog_run(catalog, *run)->events) {
            size_t family =
                (size_t)map_get(&combination->by_name, catalog_event(catalog, *event)->name, 0) - 1;
            plan->routes.items[*event] =
                plan_route_to(plan, *event, &plan->layout.events.items[family]);
        }
    }
    plan->has_new_attrs = true;
    return take_features(plan);
}

tbt_status plan_combine(struct plan *plan, const tbt_batch *first)
{
    struct combination combination = {.plan = plan, .foreign_columns = columns_shown_by(first)};
    plan->layout.order = catalog_run(plan->session->catalog, plan->runs.items[0])->order;
    tbt_status status = combine(&combination);
    ARRAY_RELEASE(&combination.families);
    map_release(&combination.by_name);
    return status;
}
