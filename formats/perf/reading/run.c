/* From a perf header to a run. */
#include "formats/perf/reading/run.h"

#include "formats/perf/structure/identity.h"
#include "formats/perf/structure/notes.h"
#include "formats/perf/structure/off_cpu.h"
#include "formats/perf/structure/shapes.h"
#include "formats/perf/structure/simpleperf.h"
#include "libtrace/base/words.h"
#include "libtrace/model/label.h"
#include "libtrace/model/module_facts.h"

enum {
    UPDATE_NAME = 2,
    EVENT_TYPE_ENTRY_SIZE = 72,
    /* A property that grows is kept in each of its lengths, so it stops here. */
    MOST_RESTATED_BYTES = 64 * KIB,
};

void perf_run_release(struct perf_run *run)
{
    layout_release(&run->header.layout);
    map_release(&run->build_ids);
    map_release(&run->unidentified);
    map_release(&run->sources);
    buffer_release(&run->late_ids);
}

static void absorb_attr(struct perf_run *run, struct bytes body)
{
    struct perf_layout *layout = &run->header.layout;
    struct perf_attr attr;
    attr_decode(body, layout->order, &attr);
    struct bytes raw = bytes_head(body, attr.size);
    struct bytes ids = bytes_after(body, attr.size);
    for (; run->listed_events < layout->events.count; run->listed_events++) {
        const struct perf_event *event = &layout->events.items[run->listed_events];
        run->session->catalog->failed |=
            !map_set(&run->sources, hash_bytes(0, event->attr.raw), hash_bytes(0, event->ids),
                     run->listed_events + 1);
    }
    /* The header's recovery may have looked ahead at this very record. */
    uint64_t known = map_get(&run->sources, hash_bytes(0, raw), hash_bytes(0, ids));
    if (known && bytes_equal(layout->events.items[known - 1].ids, ids) &&
        bytes_equal(layout->events.items[known - 1].attr.raw, raw))
        return;
    if (layout->events.count == LIMIT_EVENTS)
        session_record_failure(run->session, TBT_UNUSABLE,
                               "%s: its events are over the limit of %d; record fewer at a time",
                               run->input_name, LIMIT_EVENTS);
    else
        layout_add(layout, run->session, raw, ids, 0);
}

static void absorb_feature(struct perf_run *run, struct cursor body)
{
    unsigned feature = (unsigned)cursor_u64(&body);
    struct bytes content = cursor_rest(&body);
    /* The list ends in an empty marker, whose number is the writer's count of features. */
    bool is_marker =
        content.length == 0 && feature != FEATURE_BRANCH_STACK && feature != FEATURE_STAT;
    if (!is_marker && feature_check(feature, content, body.order) != FEATURE_MALFORMED)
        feature_put(&run->header.features, run->session->catalog, feature, content);
}

/* Each entry is a copy of the feature so far and one more, so a long row is left as records. */
static bool absorb_build_id(struct perf_run *run, struct bytes whole)
{
    struct catalog *catalog = run->session->catalog;
    struct bytes known = feature_get(&run->header.features, catalog, FEATURE_BUILD_ID);
    if (known.length > MOST_RESTATED_BYTES ||
        feature_check(FEATURE_BUILD_ID, whole, run->header.layout.order) != FEATURE_WELL_FORMED)
        return false;
    struct buffer feature = {0};
    buffer_put(&feature, known);
    buffer_put_u32(&feature, 0);
    buffer_put(&feature, bytes_after(whole, sizeof(uint32_t)));
    catalog->failed |= feature.failed;
    feature_put(&run->header.features, catalog, FEATURE_BUILD_ID, buffer_bytes(&feature));
    buffer_release(&feature);
    return true;
}

static void notice_update(struct perf_run *run, struct cursor body)
{
    uint64_t kind = cursor_u64(&body);
    struct perf_event *event = layout_find(&run->header.layout, cursor_u64(&body));
    if (kind != UPDATE_NAME || !event || event->name)
        return;
    event->name = catalog_intern(run->session->catalog, bytes_before_nul(cursor_rest(&body)));
    run->is_stale = true;
}

static void notice_late_ids(struct perf_run *run, struct bytes body)
{
    struct bytes entries;
    size_t known = run->late_ids.length;
    if (record_find_late_ids(&run->header.layout, body, &entries))
        simpleperf_learn_ids(&run->header.layout, entries, &run->late_ids);
    run->session->catalog->failed |= run->late_ids.failed;
    run->is_stale |= run->late_ids.length > known && known < MOST_RESTATED_BYTES;
}

static void index_build_id(struct perf_run *run, const struct build_id_entry *entry)
{
    struct catalog *catalog = run->session->catalog;
    uint32_t id = bytes_are_zero(entry->id) ? 0 : catalog_intern(catalog, entry->id);
    /* Where perf found a vmlinux, it lists the kernel under that path. */
    bool is_kernel = entry->is_kernel && (bytes_start_with(entry->path, KERNEL_MODULE) ||
                                          words_contain(entry->path, "vmlinux"));
    uint32_t path = is_kernel ? catalog_intern_text(catalog, KERNEL_MODULE)
                              : catalog_intern(catalog, entry->path);
    catalog->failed |= !map_set(&run->build_ids, path, 0, id);
    /* `perf inject -b` gives a build id only at the first sample that needs it. */
    if (id && map_get(&run->unidentified, path, 0)) {
        module_fact_set(catalog, run->number, FACT_BUILD_ID, catalog_bytes(catalog, path),
                        entry->id);
        run->is_stale = true;
    }
}

static void notice_build_id(struct perf_run *run, struct bytes whole)
{
    struct cursor cursor = cursor_over(whole, run->header.layout.order);
    struct build_id_entry entry;
    if (build_id_take(&cursor, &entry))
        index_build_id(run, &entry);
}

static void notice(struct perf_run *run, const struct perf_record *record, struct cursor body)
{
    if (record->type == TYPE_EVENT_UPDATE)
        notice_update(run, body);
    else if (record->type == TYPE_AUXTRACE_INFO)
        run->is_stale = run->has_aux_trace = true;
    else if (record->type == TYPE_ID_INDEX)
        run->id_index_digest = hash_bytes(0, record->body);
    else if (record->type == TYPE_BUILD_ID)
        notice_build_id(run, record->whole);
    else if (record->type == TYPE_SIMPLEPERF_EVENT_IDS)
        notice_late_ids(run, record->body);
}

/* `perf inject` leaves a pipe's features among the records of a file, too. */
static bool absorb_any_feature(struct perf_run *run, uint32_t type, struct cursor body)
{
    unsigned feature;
    struct bytes content;
    if (type == TYPE_FEATURE)
        absorb_feature(run, body);
    else if (type == TYPE_EVENT_TYPE && note_record_take(body, &feature, &content))
        feature_put(&run->header.features, run->session->catalog, feature, content);
    else
        return false;
    run->is_stale = true;
    return true;
}

bool perf_run_absorb(struct perf_run *run, const struct perf_record *record)
{
    struct cursor body = cursor_over(record->body, run->header.layout.order);
    notice(run, record, body);
    if (absorb_any_feature(run, record->type, body))
        return true;
    if (!run->header.is_pipe)
        return false;

    struct bytes payload = bytes_after(record->whole, RECORD_HEADER_SIZE + record->body.length);
    if (record->type == TYPE_ATTR)
        absorb_attr(run, record->body);
    else if (record->type == TYPE_TRACING_DATA && payload.length)
        feature_put(&run->header.features, run->session->catalog, FEATURE_TRACING_DATA, payload);
    else if (record->type != TYPE_BUILD_ID || run->has_own_id ||
             !absorb_build_id(run, record->whole))
        return false;
    run->is_stale = true;
    return true;
}

/* Old files list tracepoints by number. */
static struct bytes name_in_event_types(const struct perf_run *run, const struct perf_attr *attr)
{
    struct cursor cursor = cursor_over(
        catalog_bytes(run->session->catalog, run->header.event_types), run->header.layout.order);
    while (attr->type == EVENT_TYPE_TRACEPOINT && cursor_left(&cursor)) {
        uint64_t config = cursor_u64(&cursor);
        struct bytes name = cursor_bytes(&cursor, EVENT_TYPE_ENTRY_SIZE - WORD);
        if (config == attr->config)
            return bytes_before_nul(name);
    }
    return bytes_of(NULL, 0);
}

static uint32_t name_of(struct perf_run *run, const struct perf_event *event)
{
    if (event->name)
        return event->name;
    struct buffer name = {0};
    buffer_put(&name, name_in_event_types(run, &event->attr));
    if (name.length == 0)
        buffer_put(&name, simpleperf_tracepoint_name(feature_get(&run->header.features,
                                                                 run->session->catalog,
                                                                 FEATURE_SIMPLEPERF_META),
                                                     &event->attr));
    if (name.length == 0)
        attr_put_name(&event->attr, &name);
    run->session->catalog->failed |= name.failed;
    uint32_t string = catalog_intern(run->session->catalog, buffer_bytes(&name));
    buffer_release(&name);
    return string;
}

static uint32_t flags_of(const struct perf_run *run, const struct perf_attr *attr)
{
    bool may_be_tracer = attr->type > EVENT_TYPE_BREAKPOINT;
    return (attr->type == EVENT_TYPE_TRACEPOINT || attr_is_bpf_output(attr) ? EVENT_TRACE : 0U) |
           (attr_has_snapshots(attr) ? EVENT_SNAPSHOTS : 0U) |
           (attr->sample_type & (SAMPLE_BRANCH_STACK | SAMPLE_ADDR) ? EVENT_OTHER_ADDRESSES : 0U) |
           (run->header.is_guessed ? EVENT_NAME_GUESSED : 0U) |
           (run->has_aux_trace && may_be_tracer ? EVENT_AUXILIARY : 0U);
}

static void publish_event(struct perf_run *run, struct perf_event *event)
{
    struct catalog *catalog = run->session->catalog;
    const struct perf_attr *attr = &event->attr;
    if (!event->event) {
        bool by_frequency = attr->flags & ATTR_FREQUENCY;
        event->event = catalog_add_event(catalog, (struct event){
                                                      .run = run->number,
                                                      .period = attr_period(attr),
                                                      .frequency = by_frequency ? attr->period : 0,
                                                      .register_mask = attr->user_registers,
                                                      .source = event->source,
                                                  });
    }
    uint32_t name = name_of(run, event);
    if (!event->event)
        return;
    event->is_off_cpu = off_cpu_is_event(attr, catalog_bytes(catalog, name));
    struct event *published = catalog_event(catalog, event->event);
    published->name = name;
    published->flags |= flags_of(run, attr) | (event->is_off_cpu ? EVENT_LATE_TOTALS : 0U);
    if (attr_is_clock(attr) || attr_is_foreign_time(attr) || event->is_off_cpu)
        published->unit = catalog_intern_text(catalog, "nanoseconds");
}

static void index_build_ids(struct perf_run *run)
{
    struct catalog *catalog = run->session->catalog;
    if (run->indexed_build_ids == run->header.features.of[FEATURE_BUILD_ID])
        return;
    run->indexed_build_ids = run->header.features.of[FEATURE_BUILD_ID];
    struct cursor cursor = cursor_over(
        feature_get(&run->header.features, catalog, FEATURE_BUILD_ID), run->header.layout.order);
    for (struct build_id_entry entry; cursor_left(&cursor) && build_id_take(&cursor, &entry);)
        index_build_id(run, &entry);
}

uint32_t perf_run_build_id(struct perf_run *run, uint32_t path)
{
    struct catalog *catalog = run->session->catalog;
    if (bytes_start_with(catalog_bytes(catalog, path), KERNEL_MODULE))
        path = catalog_intern_text(catalog, KERNEL_MODULE);
    uint32_t id = (uint32_t)map_get(&run->build_ids, path, 0);
    catalog->failed |= !id && !map_set(&run->unidentified, path, 0, 1);
    return id;
}

/* These become the run's id, properties and losses, from which a writer makes them anew. */
static void take_our_features(struct perf_run *run, tbt_batch *batch)
{
    struct catalog *catalog = run->session->catalog;
    struct feature_set *features = &run->header.features;
    run->has_own_id |=
        identity_apply(feature_get(features, catalog, FEATURE_TBTOOL), catalog, run->number);
    struct cursor date = cursor_over(feature_get(features, catalog, FEATURE_TBTOOL_RECORDED_BY),
                                     run->header.layout.order);
    if (date.length == WORD)
        run_set_number(catalog, run->number, PROPERTY_RECORDED_BY, cursor_u64(&date));
    loss_notes_recall(feature_get(features, catalog, FEATURE_TBTOOL_LOSSES), batch);
    for (unsigned feature = FEATURE_TBTOOL; feature_is_ours(feature); feature++)
        features->of[feature] = 0;
}

void perf_run_publish(struct perf_run *run, tbt_batch *batch)
{
    struct catalog *catalog = run->session->catalog;
    struct perf_header *header = &run->header;
    if (!run->is_stale)
        return;
    run->is_stale = false;
    if (!run->number)
        run->number = catalog_add_run(catalog, "perf");
    if (!run->number)
        return;
    catalog_run(catalog, run->number)->order = header->layout.order;

    layout_take_names(&header->layout, run->session,
                      feature_get(&header->features, catalog, FEATURE_EVENTS));
    ARRAY_EACH(event, &header->layout.events)
        publish_event(run, event);
    index_build_ids(run);
    take_our_features(run, batch);
    if (!run->has_own_id)
        catalog_run(catalog, run->number)->id = identity_derive(&header->layout, batch, NULL);

    /* These describe the container, which the records are now out of. */
    header->features.of[FEATURE_COMPRESSED] = header->features.of[FEATURE_DIRECTORY] = 0;
    if (!run_has_module_facts(catalog, run->number))
        simpleperf_store_symbols(&header->features, catalog, run->number);
    run_set(catalog, run->number, PROPERTY_LATE_IDS, buffer_bytes(&run->late_ids));
    features_store(&header->features, catalog, run->number);
    run_set(catalog, run->number, PROPERTY_EVENT_TYPES,
            catalog_bytes(catalog, header->event_types));
    if (!header->is_pipe && !header->start_is_lost)
        run_set_number(catalog, run->number, PROPERTY_DATA_OFFSET,
                       header->data_start - header->base);
    if (header->is_rebuilt)
        run_set_number(catalog, run->number, PROPERTY_REBUILT, 1);
    batch_announce_run(batch, run->number);
}
