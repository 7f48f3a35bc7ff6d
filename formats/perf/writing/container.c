/* The header, the attrs and the features, in file mode and in pipe mode. */
#include "formats/perf/writing/container.h"

#include "formats/perf/structure/header.h"
#include "formats/perf/structure/notes.h"

/* How much padding may keep the data where the source had it. */
enum {
    LARGEST_PADDING = 64 * KIB
};

static void pad_to_word(struct buffer *out, size_t start)
{
    buffer_put_zeros(out, (WORD - (out->length - start) % WORD) % WORD);
}

static void put_build_id_records(struct buffer *out, struct bytes feature)
{
    struct cursor cursor = cursor_over(feature, out->order);
    for (struct build_id_entry entry; cursor_left(&cursor) && build_id_take(&cursor, &entry);) {
        size_t start = out->length;
        buffer_put_u32(out, TYPE_BUILD_ID);
        buffer_put(out, bytes_after(entry.whole, sizeof(uint32_t)));
        /* An entry need not fill its last word, but a record must. */
        pad_to_word(out, start);
        if (!record_close(out, start))
            out->length = start;
    }
}

static void put_tracing_record(struct buffer *out, struct bytes feature)
{
    size_t start = record_open(out, TYPE_TRACING_DATA, 0);
    buffer_put_u32(out, (uint32_t)((feature.length + WORD - 1) / WORD * WORD));
    buffer_put_u32(out, 0);
    record_close(out, start);
    buffer_put(out, feature);
    pad_to_word(out, start);
}

static void put_feature_record(struct plan *plan, struct buffer *out, unsigned feature,
                               struct bytes content)
{
    plan->is_too_new |= feature >= FEATURE_FIRST_REFUSED;
    if (feature >= FEATURE_FIRST_REFUSED && plan->session->settings.compat)
        return;
    size_t start = record_open(out, TYPE_FEATURE, 0);
    buffer_put_u64(out, feature);
    buffer_put(out, content);
    /* perf tells the topology's versions apart by their size. */
    if (feature != FEATURE_CPU_TOPOLOGY)
        pad_to_word(out, start);
    if (record_close(out, start))
        return;
    out->length = start;
    session_warn(plan->session,
                 "header feature %u is too large for pipe mode, and was left out; write to a file "
                 "to keep it",
                 feature);
}

static tbt_status begin_pipe(struct container *container)
{
    struct plan *plan = container->plan;
    struct buffer *out = &container->output->pending;
    buffer_put_u64(out, PIPE_HEADER_SIZE);
    ARRAY_EACH(event, &plan->layout.events) {
        size_t start = record_open(out, TYPE_ATTR, 0);
        attr_encode(&event->attr, out);
        buffer_put(out, event->ids);
        if (!record_close(out, start))
            return plan_refuse(plan, "an event has more ids than pipe mode has room for",
                               "write to a file with -o");
    }
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        struct bytes content = feature_get(&plan->features, plan->session->catalog, feature);
        /* These two would be out of date, and the second's offsets mean nothing in a pipe. */
        if (!plan->features.of[feature] || feature == FEATURE_SAMPLE_TIME ||
            feature == FEATURE_AUXTRACE_INDEX)
            continue;
        if (feature == FEATURE_TRACING_DATA)
            put_tracing_record(out, content);
        else if (feature == FEATURE_BUILD_ID)
            put_build_id_records(out, content);
        else
            put_feature_record(plan, out, feature, content);
    }
    return TBT_OK;
}

static struct bytes event_types_of(const struct plan *plan)
{
    return plan->is_combined
               ? bytes_of(NULL, 0)
               : run_bytes(plan->session->catalog, plan->runs.items[0], PROPERTY_EVENT_TYPES);
}

/* All but the magic. */
static void put_file_header(const struct container *container, uint64_t data_size,
                            struct buffer *out)
{
    const struct plan *plan = container->plan;
    uint64_t stride = plan->layout.events.items[0].attr.size + (uint64_t)SECTION_SIZE;
    uint64_t attrs_size = stride * plan->layout.events.count;
    size_t types_size = event_types_of(plan).length;
    const uint64_t fields[] = {FILE_HEADER_SIZE,
                               stride,
                               container->attrs_offset,
                               attrs_size,
                               container->data_offset,
                               data_size,
                               types_size ? container->attrs_offset + attrs_size : 0,
                               types_size};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_put_u64(out, fields[i]);
    for (unsigned word = 0; word < FEATURE_COUNT; word += 64) {
        uint64_t bits = 0;
        for (unsigned bit = 0; bit < 64; bit++)
            bits |= (uint64_t)(plan->features.of[word + bit] != 0) << bit;
        buffer_put_u64(out, bits);
    }
}

static void begin_file(struct container *container)
{
    const struct plan *plan = container->plan;
    struct buffer *out = &container->output->pending;
    container->attrs_offset = FILE_HEADER_SIZE;
    container->data_offset = FILE_HEADER_SIZE + event_types_of(plan).length;
    ARRAY_EACH(event, &plan->layout.events) {
        container->attrs_offset += event->ids.length;
        container->data_offset += event->ids.length + event->attr.size + SECTION_SIZE;
    }
    uint64_t padding =
        run_number(plan->session->catalog, plan->runs.items[0], PROPERTY_DATA_OFFSET) -
        container->data_offset;
    padding = padding <= LARGEST_PADDING && !plan->is_combined ? padding : 0;
    container->data_offset += padding;

    put_file_header(container, 0, out);
    ARRAY_EACH(event, &plan->layout.events)
        buffer_put(out, event->ids);
    uint64_t ids_offset = FILE_HEADER_SIZE;
    ARRAY_EACH(event, &plan->layout.events) {
        attr_encode(&event->attr, out);
        buffer_put_u64(out, event->ids.length ? ids_offset : 0);
        buffer_put_u64(out, event->ids.length);
        ids_offset += event->ids.length;
    }
    buffer_put(out, event_types_of(plan));
    buffer_put_zeros(out, (size_t)padding);
}

tbt_status container_begin(struct container *container)
{
    struct buffer *out = &container->output->pending;
    out->order = container->plan->layout.order;
    buffer_put_u64(out, PERF_MAGIC);
    if (container->output->is_stream)
        return begin_pipe(container);
    begin_file(container);
    return TBT_OK;
}

void container_note(struct container *container, unsigned feature, struct buffer *content)
{
    struct catalog *catalog = container->plan->session->catalog;
    catalog->failed |= content->failed;
    if (content->length && container->output->is_stream)
        note_record_put(&container->output->pending, feature, buffer_bytes(content));
    else if (content->length)
        feature_put(&container->plan->features, catalog, feature, buffer_bytes(content));
    buffer_release(content);
}

tbt_status container_end(struct container *container)
{
    const struct plan *plan = container->plan;
    const struct catalog *catalog = plan->session->catalog;
    struct output *output = container->output;
    if (output->is_stream)
        return TBT_OK;
    uint64_t data_size = output_size(output) - container->data_offset;
    uint64_t offset = output_size(output);
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
        offset += plan->features.of[feature] ? SECTION_SIZE : 0;
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        size_t size = feature_get(&plan->features, catalog, feature).length;
        if (!plan->features.of[feature])
            continue;
        buffer_put_u64(&output->pending, offset);
        buffer_put_u64(&output->pending, size);
        offset += size;
    }
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
        buffer_put(&output->pending, feature_get(&plan->features, catalog, feature));

    struct buffer header = {.order = plan->layout.order};
    put_file_header(container, data_size, &header);
    tbt_status status = header.failed ? session_out_of_memory(plan->session)
                                      : output_patch(output, WORD, buffer_bytes(&header));
    buffer_release(&header);
    return status;
}
