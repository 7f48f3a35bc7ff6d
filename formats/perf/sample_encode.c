/* From a row to a sample record. */
#include "formats/perf/sample.h"

/* A row's source bytes, taken apart. */
struct source {
    unsigned quirks;
    uint16_t misc;
    uint64_t skid;
    struct perf_sample fields;
};

void sample_encoder_release(struct sample_encoder *encoder)
{
    ARRAY_RELEASE(&encoder->shifts);
    map_release(&encoder->counters);
}

static uint64_t varint_if(struct cursor *cursor, uint64_t present)
{
    return present ? cursor_varint(cursor) : 0;
}

static struct bytes blob_if(struct cursor *cursor, uint64_t present)
{
    return present ? cursor_blob(cursor) : bytes_of(NULL, 0);
}

static bool take_source(const struct perf_attr *attr, struct bytes bytes, struct source *source)
{
    uint64_t type = attr->sample_type;
    struct cursor cursor = cursor_over(bytes, ORDER_LITTLE);
    struct perf_sample *fields = &source->fields;
    source->quirks = cursor_u8(&cursor);
    source->misc = (uint16_t)varint_if(&cursor, source->quirks & QUIRK_MISC);
    fields->chain = blob_if(&cursor, source->quirks & QUIRK_VERBATIM_CHAIN);
    source->skid = source->quirks & QUIRK_SKID ? cursor_delta(&cursor) : 0;
    fields->after_cpu = (uint32_t)varint_if(&cursor, source->quirks & QUIRK_AFTER_CPU);
    fields->identifier = varint_if(&cursor, type & SAMPLE_IDENTIFIER);
    fields->address = varint_if(&cursor, type & SAMPLE_ADDR);
    fields->id = varint_if(&cursor, type & SAMPLE_ID);
    fields->stream_id = varint_if(&cursor, type & SAMPLE_STREAM_ID);
    fields->period = varint_if(&cursor, type & SAMPLE_READ);
    fields->read = blob_if(&cursor, type & SAMPLE_READ);
    fields->middle = blob_if(&cursor, type & (SAMPLE_RAW | SAMPLE_BRANCH_STACK));
    fields->branch_counters = blob_if(&cursor, type & SAMPLE_BRANCH_STACK);
    fields->snapshot = blob_if(&cursor, type & SAMPLE_SNAPSHOT && !attr_has_snapshots(attr));
    fields->tail = cursor_rest(&cursor);
    return !cursor.failed;
}

static inline uint64_t address_of(const struct sample_encoder *encoder, const struct frame *frame)
{
    return frame->address +
           (frame->mapping < encoder->shifts.count ? encoder->shifts.items[frame->mapping] : 0);
}

static void put_chain(const struct sample_encoder *encoder, const struct source *source,
                      const tbt_batch *batch, uint32_t node, struct buffer *out)
{
    size_t start = out->length;
    buffer_put_u64(out, 0);
    if (source->quirks & QUIRK_VERBATIM_CHAIN) {
        buffer_put(out, source->fields.chain);
    } else if (!(source->quirks & QUIRK_EMPTY_CHAIN)) {
        uint64_t skid = source->skid;
        for (unsigned mode = MODE_COUNT; node; node = batch_caller_of(batch, node)) {
            const struct frame *frame = batch_frame_of(batch, node);
            if (frame->mode != mode)
                buffer_put_u64(out, context_of_mode(frame->mode));
            mode = frame->mode;
            buffer_put_u64(out, address_of(encoder, frame) + skid);
            skid = 0;
        }
        if (source->quirks & QUIRK_USER_MARKER)
            buffer_put_u64(out, CONTEXT_USER);
    }
    buffer_patch_u64(out, start, (out->length - start) / WORD - 1);
}

/* The members stand in the order of the READ field, but some may have been left out. */
static uint64_t take_member_weight(const struct sample_route *route, const tbt_batch *batch,
                                   struct span *members, const struct perf_event *event)
{
    if (members->length == 0)
        return 0;
    const struct counter *member = &batch->counters.items[members->offset];
    if (route->siblings[member->event].to != event)
        return 0;
    *members = (struct span){members->offset + 1, members->length - 1};
    return member->weight;
}

static void put_counters(struct sample_encoder *encoder, const struct sample_route *route,
                         struct bytes read, const tbt_batch *batch, const struct sample *sample,
                         struct buffer *out)
{
    size_t start = out->length;
    buffer_put(out, read);
    struct span members = sample->counters;
    bool has_own = false;
    struct read_value value;
    for (size_t i = 0; read_value_at(&route->from, read, out->order, i, &value); i++) {
        const struct perf_event *event = layout_find(route->layout, value.id);
        struct map_entry *last =
            running_counter(&encoder->counters, &route->from, value.id, sample->tid);
        out->failed |= !last;
        if (!last || !event)
            continue;
        bool is_own = event == route->to && !has_own;
        has_own |= is_own;
        last->value += value.value + (is_own ? sample->weight
                                             : take_member_weight(route, batch, &members, event));
        buffer_patch_u64(out, start + value.position, last->value);
    }
}

static inline void put_word_if(struct buffer *out, uint64_t present, uint64_t value)
{
    if (present)
        buffer_put_u64(out, value);
}

static void put_fixed_fields(uint64_t type, const struct source *source,
                             const struct sample *sample, uint64_t ip, struct buffer *out)
{
    const struct perf_sample *fields = &source->fields;
    put_word_if(out, type & SAMPLE_IDENTIFIER, fields->identifier);
    put_word_if(out, type & SAMPLE_IP, ip);
    if (type & SAMPLE_TID) {
        buffer_put_u32(out, sample->pid);
        buffer_put_u32(out, sample->tid);
    }
    put_word_if(out, type & SAMPLE_TIME, sample->time);
    put_word_if(out, type & SAMPLE_ADDR, fields->address);
    put_word_if(out, type & SAMPLE_ID, fields->id);
    put_word_if(out, type & SAMPLE_STREAM_ID, fields->stream_id);
    if (type & SAMPLE_CPU) {
        buffer_put_u32(out, sample->cpu);
        buffer_put_u32(out, fields->after_cpu);
    }
    put_word_if(out, type & SAMPLE_PERIOD, fields->period);
}

static void put_opaque_fields(const struct perf_attr *attr, const struct source *source,
                              struct bytes snapshot, struct buffer *out)
{
    uint64_t type = attr->sample_type;
    if (type & (SAMPLE_RAW | SAMPLE_BRANCH_STACK))
        buffer_put(out, source->fields.middle);
    if (attr->branch_type & BRANCH_COUNTERS)
        buffer_put(out, source->fields.branch_counters);
    if (attr_has_snapshots(attr) && snapshot.length == 0)
        buffer_put_zeros(out, 2 * WORD);
    else if (type & SAMPLE_SNAPSHOT)
        buffer_put(out, attr_has_snapshots(attr) ? snapshot : source->fields.snapshot);
    if (type & TAIL_FIELDS)
        buffer_put(out, source->fields.tail);
}

bool sample_encode(struct sample_encoder *encoder, const struct sample_route *route,
                   const tbt_batch *batch, const struct sample *sample, struct buffer *out)
{
    const struct perf_attr *attr = &route->to->attr;
    struct source source = {0};
    if (route->from.size && (sample->source.length || route->from.sample_type & OPAQUE_FIELDS) &&
        !take_source(&route->from, batch_bytes(batch, sample->source), &source))
        return false;
    if (!route->keeps_chain) {
        source.quirks &= QUIRK_MISC;
        source.skid = 0;
    }
    if (!route->keeps_ids) {
        struct cursor ids = cursor_over(route->to->ids, out->order);
        source.fields.identifier = cursor_u64(&ids);
    }
    struct read_value unused;
    bool has_counters = attr->sample_type & SAMPLE_READ &&
                        read_value_at(&route->from, source.fields.read, out->order, 0, &unused);
    if (!has_counters)
        source.fields.period = sample->weight;
    if (!has_counters && !(attr->sample_type & SAMPLE_PERIOD) && sample->weight != attr->period)
        return false;

    const struct frame *leaf = batch_frame_of(batch, sample->stack);
    unsigned mode = leaf->mode != MODE_UNKNOWN || route->from.size ? leaf->mode : MODE_USER;
    size_t start = record_open(out, TYPE_SAMPLE, source.quirks & QUIRK_MISC ? source.misc : mode);
    put_fixed_fields(attr->sample_type, &source, sample, address_of(encoder, leaf), out);
    if (attr->sample_type & SAMPLE_READ)
        put_counters(encoder, route, source.fields.read, batch, sample, out);
    if (attr->sample_type & SAMPLE_CALLCHAIN)
        put_chain(encoder, &source, batch, sample->stack, out);
    if (attr->sample_type & OPAQUE_FIELDS)
        put_opaque_fields(attr, &source, batch_bytes(batch, sample->snapshot), out);
    return record_close(out, start);
}
