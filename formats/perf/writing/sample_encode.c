/* From a row to a sample record. */
#include "formats/perf/writing/sample_encode.h"

#include "formats/perf/structure/off_cpu.h"

enum {
    LONGEST_CHAIN = LARGEST_RECORD / WORD,
    /* The last frame that is listed may add two entries, and a marker may follow. */
    CHAIN_ROOM = LONGEST_CHAIN + 3,
};

/* A row's source bytes, taken apart. Most rows have none, and share one set of empty fields. */
struct source {
    unsigned quirks;
    uint16_t misc;
    uint64_t skid;
    uint64_t identifier;
    uint64_t period;
    const struct perf_sample *fields;
};

void sample_encoder_release(struct sample_encoder *encoder)
{
    ARRAY_RELEASE(&encoder->shifts);
    ARRAY_RELEASE(&encoder->entries);
    map_release(&encoder->counters);
    map_release(&encoder->joined_until);
}

static uint64_t varint_if(struct cursor *cursor, uint64_t present)
{
    return present ? cursor_varint(cursor) : 0;
}

static struct bytes blob_if(struct cursor *cursor, uint64_t present)
{
    return present ? cursor_blob(cursor) : bytes_of(NULL, 0);
}

static bool take_source(const struct perf_attr *attr, struct bytes bytes, struct source *source,
                        struct perf_sample *fields)
{
    uint64_t type = attr->sample_type;
    struct cursor cursor = cursor_over(bytes, ORDER_LITTLE);
    source->fields = fields;
    source->quirks = cursor_u8(&cursor);
    source->misc = (uint16_t)varint_if(&cursor, source->quirks & QUIRK_MISC);
    fields->chain = blob_if(&cursor, source->quirks & QUIRK_VERBATIM_CHAIN);
    source->skid = source->quirks & QUIRK_SKID ? cursor_delta(&cursor) : 0;
    fields->after_cpu = (uint32_t)varint_if(&cursor, source->quirks & QUIRK_AFTER_CPU);
    source->identifier = varint_if(&cursor, type & SAMPLE_IDENTIFIER);
    fields->address = varint_if(&cursor, type & SAMPLE_ADDR);
    fields->id = varint_if(&cursor, type & SAMPLE_ID);
    fields->stream_id = varint_if(&cursor, type & SAMPLE_STREAM_ID);
    source->period = varint_if(&cursor, type & SAMPLE_READ);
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

/* Gives how many entries it has listed, which is more than fit a record if it has given up. */
static size_t list_chain(const struct sample_encoder *encoder, const struct source *source,
                         const tbt_batch *batch, uint32_t node, uint64_t *restrict entries)
{
    size_t count = 0;
    uint64_t skid = source->skid;
    for (unsigned mode = MODE_COUNT; node && count <= LONGEST_CHAIN;
         node = batch_caller_of(batch, node)) {
        const struct frame *frame = batch_frame_of(batch, node);
        /* The marker stays only if the mode changes. A branch on that would be unpredictable. */
        entries[count] = context_of_mode(frame->mode);
        count += frame->mode != mode;
        entries[count++] = address_of(encoder, frame) + skid;
        mode = frame->mode;
        skid = 0;
    }
    entries[count] = CONTEXT_USER;
    return count + ((source->quirks & QUIRK_USER_MARKER) != 0);
}

static void put_chain(struct sample_encoder *encoder, const struct source *source,
                      const tbt_batch *batch, uint32_t node, struct buffer *out)
{
    if (source->quirks & (QUIRK_VERBATIM_CHAIN | QUIRK_EMPTY_CHAIN)) {
        struct bytes chain =
            source->quirks & QUIRK_VERBATIM_CHAIN ? source->fields->chain : bytes_of(NULL, 0);
        buffer_put_u64(out, chain.length / WORD);
        buffer_put(out, chain);
    } else if (ARRAY_RESERVE(&encoder->entries, CHAIN_ROOM)) {
        size_t count = list_chain(encoder, source, batch, node, encoder->entries.items);
        buffer_put_u64(out, count);
        buffer_put_u64s(out, encoder->entries.items, count);
    } else {
        out->failed = true;
    }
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

/* False when out of memory. */
static bool note_joined(struct sample_encoder *encoder, uint64_t id, uint64_t time)
{
    struct map_entry *until = map_entry(&encoder->joined_until, id, 0);
    if (!until)
        return false;
    encoder->is_out_of_order |= time < until->value;
    until->value = time;
    return true;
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
            running_counter(&encoder->counters, &route->to->attr, value.id, sample->tid);
        out->failed |= !last;
        if (!last || !event)
            continue;
        bool is_own = event == route->to && !has_own;
        has_own |= is_own;
        /* One thread's step back is none of a counter that all threads share. */
        if (attr_counts_by_thread(&route->from) == attr_counts_by_thread(&route->to->attr))
            last->value += value.value;
        else
            out->failed |= !note_joined(encoder, value.id, sample->time);
        last->value += is_own ? sample->weight : take_member_weight(route, batch, &members, event);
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
    const struct perf_sample *fields = source->fields;
    put_word_if(out, type & SAMPLE_IDENTIFIER, source->identifier);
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
    put_word_if(out, type & SAMPLE_PERIOD, source->period);
}

static void put_opaque_fields(const struct perf_attr *attr, const struct source *source,
                              struct bytes snapshot, struct buffer *out)
{
    uint64_t type = attr->sample_type;
    if (type & (SAMPLE_RAW | SAMPLE_BRANCH_STACK))
        buffer_put(out, source->fields->middle);
    if (attr->branch_type & BRANCH_COUNTERS)
        buffer_put(out, source->fields->branch_counters);
    if (attr_has_snapshots(attr) && snapshot.length == 0)
        buffer_put_zeros(out, 2 * WORD);
    else if (type & SAMPLE_SNAPSHOT)
        buffer_put(out, attr_has_snapshots(attr) ? snapshot : source->fields->snapshot);
    if (type & TAIL_FIELDS)
        buffer_put(out, source->fields->tail);
}

/* What stands before the READ field, for a row that a BPF program wrote. */
static void put_bpf_fixed_fields(struct sample_encoder *encoder, const struct sample_route *route,
                                 struct source source, struct sample row, uint64_t ip,
                                 struct buffer *out)
{
    uint64_t type = route->to->attr.sample_type;
    struct perf_sample own;
    if (row.time == ABSENT)
        row.time = OFF_CPU_TIME + encoder->off_cpu_totals++;
    if (route->has_sleepers && route->keeps_chain && !(type & SAMPLE_CALLCHAIN) &&
        off_cpu_take_bystander(source.fields->chain, &own)) {
        ip = own.ip;
        row.pid = own.pid;
        row.tid = own.tid;
        source.period = own.period;
    }
    put_fixed_fields(type, &source, &row, ip, out);
}

bool sample_encode(struct sample_encoder *encoder, const struct sample_route *route,
                   const tbt_batch *batch, const struct sample *sample, struct buffer *out)
{
    const struct perf_attr *attr = &route->to->attr;
    static const struct perf_sample no_fields;
    struct perf_sample fields;
    struct source source = {.fields = &no_fields};
    if (route->from.size && (sample->source.length || route->from.sample_type & OPAQUE_FIELDS) &&
        !take_source(&route->from, batch_bytes(batch, sample->source), &source, &fields))
        return false;
    if (!route->keeps_chain) {
        source.quirks &= QUIRK_MISC;
        source.skid = 0;
    }
    if (!route->keeps_ids) {
        struct cursor ids = cursor_over(route->to->ids, out->order);
        source.identifier = cursor_u64(&ids);
    }
    struct read_value unused;
    bool has_counters = attr->sample_type & SAMPLE_READ &&
                        read_value_at(&route->from, source.fields->read, out->order, 0, &unused);
    if (!has_counters)
        source.period = sample->weight;
    if (!has_counters && !route->has_sleepers && !(attr->sample_type & SAMPLE_PERIOD) &&
        sample->weight != attr->period)
        return false;

    const struct frame *leaf = batch_frame_of(batch, sample->stack);
    unsigned mode = leaf->mode != MODE_UNKNOWN || route->from.size ? leaf->mode : MODE_USER;
    size_t start = record_open(out, TYPE_SAMPLE, source.quirks & QUIRK_MISC ? source.misc : mode);
    if (attr_is_bpf_output(attr))
        put_bpf_fixed_fields(encoder, route, source, *sample, address_of(encoder, leaf), out);
    else
        put_fixed_fields(attr->sample_type, &source, sample, address_of(encoder, leaf), out);
    if (attr->sample_type & SAMPLE_READ)
        put_counters(encoder, route, source.fields->read, batch, sample, out);
    if (attr->sample_type & SAMPLE_CALLCHAIN)
        put_chain(encoder, &source, batch, sample->stack, out);
    size_t raw_field = out->length;
    if (attr->sample_type & OPAQUE_FIELDS)
        put_opaque_fields(attr, &source, row_snapshot(batch, sample), out);
    if (route->has_sleepers && source.fields->middle.length >= 4 * WORD)
        off_cpu_patch_sleeper(out, raw_field, sample);
    return record_close(out, start);
}
