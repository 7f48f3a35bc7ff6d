/* From a sample record to a row. */
#include "formats/perf/sample.h"

uint64_t context_of_mode(enum frame_mode mode)
{
    static const uint64_t contexts[MODE_COUNT] = {
        [MODE_UNKNOWN] = CONTEXT_USER,
        [MODE_KERNEL] = CONTEXT_KERNEL,
        [MODE_USER] = CONTEXT_USER,
        [MODE_HYPERVISOR] = CONTEXT_HYPERVISOR,
        [MODE_GUEST_KERNEL] = CONTEXT_GUEST_KERNEL,
        [MODE_GUEST_USER] = CONTEXT_GUEST_USER,
    };
    return contexts[mode];
}

static enum frame_mode mode_of_context(uint64_t context)
{
    for (enum frame_mode mode = MODE_KERNEL; mode < MODE_COUNT; mode++) {
        if (context_of_mode(mode) == context)
            return mode;
    }
    return MODE_UNKNOWN;
}

bool read_value_at(const struct perf_attr *attr, struct bytes read, enum byte_order order,
                   size_t index, struct read_value *value)
{
    uint64_t format = attr->read_format;
    size_t times =
        WORD * (size_t)__builtin_popcountll(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
    size_t stride = WORD * (1 + (size_t)__builtin_popcountll(format & (READ_ID | READ_LOST)));
    bool is_group = format & READ_GROUP;
    struct cursor cursor = cursor_over(read, order);
    value->position = is_group ? WORD + times + index * stride : 0;
    cursor_seek(&cursor, value->position);
    value->value = cursor_u64(&cursor);
    cursor_skip(&cursor, is_group ? 0 : times);
    value->id = format & READ_ID ? cursor_u64(&cursor) : 0;
    /* Without ids there is no telling whose counter it is, and perf does not try either. */
    return !cursor.failed && format & READ_ID && (is_group || index == 0);
}

struct map_entry *running_counter(struct map *counters, const struct perf_attr *attr, uint64_t id,
                                  uint32_t tid)
{
    return map_entry(counters, id, attr->flags & ATTR_INHERIT ? tid : 0);
}

void sample_decoder_skip(struct sample_decoder *decoder)
{
    map_clear(&decoder->counters);
    decoder->has_gap = true;
}

void sample_decoder_release(struct sample_decoder *decoder)
{
    ARRAY_RELEASE(&decoder->frames);
    map_release(&decoder->counters);
}

/* Appends the chain's addresses to `frames`, and gives its quirks as far as markers cause them. */
static unsigned take_chain(struct cursor chain, struct frame *frames, size_t *depth)
{
    unsigned quirks = 0;
    enum frame_mode mode = MODE_UNKNOWN;
    size_t count = 0;
    size_t at_marker = SIZE_MAX;
    while (cursor_left(&chain)) {
        uint64_t entry = cursor_u64(&chain);
        if (entry < CONTEXT_FIRST) {
            frames[count++] = (struct frame){.address = entry, .mode = (uint8_t)mode};
            continue;
        }
        enum frame_mode next = mode_of_context(entry);
        if (next == MODE_UNKNOWN || next == mode || at_marker == count ||
            (count && at_marker == SIZE_MAX))
            quirks = QUIRK_VERBATIM_CHAIN;
        cursor_skip(&chain, entry == CONTEXT_USER_DEFERRED ? cursor_left(&chain) : 0);
        mode = next;
        at_marker = count;
    }
    *depth = count;
    if (quirks || at_marker == SIZE_MAX ||
        (at_marker == count && (mode != MODE_USER || count == 0)))
        return QUIRK_VERBATIM_CHAIN;
    return at_marker == count ? QUIRK_USER_MARKER : 0;
}

struct stack_reading {
    uint32_t node;
    unsigned quirks;
    uint64_t skid;
};

/* The ip is always the innermost frame. With precise events the chain starts a little later, where
 * the interrupt came, and that can be in another mode. */
static struct stack_reading read_stack(struct sample_decoder *decoder,
                                       const struct perf_record *record, enum byte_order order,
                                       tbt_batch *batch)
{
    const struct perf_sample *sample = &record->sample;
    uint64_t type = record->event->attr.sample_type;
    struct stack_reading stack = {0};
    if (!ARRAY_RESERVE(&decoder->frames, sample->chain.length / WORD + 1)) {
        batch->failed = true;
        return stack;
    }
    struct frame *frames = decoder->frames.items;
    size_t depth = 0;
    if (sample->chain.length)
        stack.quirks = take_chain(cursor_over(sample->chain, order), frames, &depth);
    else if (type & SAMPLE_CALLCHAIN)
        stack.quirks = QUIRK_EMPTY_CHAIN;

    unsigned mode = record->misc & MISC_MODE_MASK;
    if (type & SAMPLE_IP) {
        size_t first = 0;
        while (first < depth && frames[first].mode != mode && frames[first].mode != MODE_UNKNOWN)
            first++;
        if (first > 0) {
            stack.quirks = QUIRK_VERBATIM_CHAIN;
        } else if (depth && frames[0].address != sample->ip &&
                   !(stack.quirks & QUIRK_VERBATIM_CHAIN)) {
            stack.quirks |= QUIRK_SKID;
            stack.skid = frames[0].address - sample->ip;
        }
        if (first == depth) {
            memmove(frames + 1, frames, depth++ * sizeof *frames);
        } else {
            frames += first;
            depth -= first;
        }
        frames[0] = (struct frame){.address = sample->ip,
                                   .mode = (uint8_t)(mode < MODE_COUNT ? mode : MODE_UNKNOWN)};
    }
    if (record->misc != (depth ? frames[0].mode : 0))
        stack.quirks |= QUIRK_MISC;
    stack.node = batch_add_stack(batch, frames, depth);
    return stack;
}

/* Stores the READ field with each value replaced by what its difference leaves unexplained, which
 * is 0 unless the counter has stepped back or belongs to no event. */
static void take_counters(struct sample_decoder *decoder, const struct perf_layout *layout,
                          const struct perf_record *record, tbt_batch *batch, struct sample *row)
{
    const struct perf_attr *attr = &record->event->attr;
    struct buffer *source = &batch->bytes;
    buffer_put_blob(source, record->sample.read);
    size_t start = source->length - record->sample.read.length;
    struct read_value value;
    bool has_own = false;
    source->order = layout->order;
    for (size_t i = 0; read_value_at(attr, record->sample.read, layout->order, i, &value); i++) {
        size_t known = decoder->counters.entries.count;
        struct map_entry *last = running_counter(&decoder->counters, attr, value.id, row->tid);
        const struct perf_event *event = layout_find(layout, value.id);
        batch->failed |= !last;
        if (!last || !event)
            continue;
        /* After a gap, the period is all that is known to belong to this sample. */
        if (decoder->has_gap && decoder->counters.entries.count > known)
            last->value = value.value - (event == record->event ? MIN(record->sample.period, value.value) : 0);
        uint64_t weight = value.value >= last->value ? value.value - last->value : 0;
        buffer_patch_u64(source, start + value.position, value.value - last->value - weight);
        last->value = value.value;
        if (event == record->event && !has_own)
            row->weight = weight;
        else
            batch_add_counter(batch, row, (struct counter){weight, event->event});
        has_own |= event == record->event;
    }
}

static void put_source(struct sample_decoder *decoder, const struct perf_layout *layout,
                       const struct perf_record *record, struct stack_reading stack,
                       tbt_batch *batch, struct sample *row)
{
    const struct perf_sample *sample = &record->sample;
    const struct perf_attr *attr = &record->event->attr;
    struct buffer *source = &batch->bytes;
    size_t start = source->length;
    buffer_put_u8(source, (uint8_t)stack.quirks);
    if (stack.quirks & QUIRK_MISC)
        buffer_put_varint(source, record->misc);
    if (stack.quirks & QUIRK_VERBATIM_CHAIN)
        buffer_put_blob(source, sample->chain);
    if (stack.quirks & QUIRK_SKID)
        buffer_put_delta(source, stack.skid);
    if (stack.quirks & QUIRK_AFTER_CPU)
        buffer_put_varint(source, sample->after_cpu);
    if (attr->sample_type & SAMPLE_IDENTIFIER)
        buffer_put_varint(source, sample->identifier);
    if (attr->sample_type & SAMPLE_ADDR)
        buffer_put_varint(source, sample->address);
    if (attr->sample_type & SAMPLE_ID)
        buffer_put_varint(source, sample->id);
    if (attr->sample_type & SAMPLE_STREAM_ID)
        buffer_put_varint(source, sample->stream_id);
    if (attr->sample_type & SAMPLE_READ) {
        buffer_put_varint(source, sample->period);
        take_counters(decoder, layout, record, batch, row);
    }
    if (attr->sample_type & (SAMPLE_RAW | SAMPLE_BRANCH_STACK))
        buffer_put_blob(source, sample->middle);
    if (attr->sample_type & SAMPLE_BRANCH_STACK)
        buffer_put_blob(source, sample->branch_counters);
    if (attr->sample_type & SAMPLE_SNAPSHOT && !attr_has_snapshots(attr))
        buffer_put_blob(source, sample->snapshot);
    buffer_put(source, sample->tail);
    row->source = (struct span){(uint32_t)start, (uint32_t)(source->length - start)};
}

void sample_decode(struct sample_decoder *decoder, const struct perf_layout *layout,
                   const struct perf_record *record, tbt_batch *batch)
{
    const struct perf_sample *sample = &record->sample;
    const struct perf_attr *attr = &record->event->attr;
    struct stack_reading stack = read_stack(decoder, record, layout->order, batch);
    struct sample row = {
        .time = record->time,
        .weight = sample->period,
        .count = 1,
        .event = record->event->event,
        .pid = sample->pid,
        .tid = sample->tid,
        .cpu = sample->cpu,
        .stack = stack.node,
    };
    if (sample->after_cpu)
        stack.quirks |= QUIRK_AFTER_CPU;
    if (stack.quirks || attr->sample_type & OPAQUE_FIELDS)
        put_source(decoder, layout, record, stack, batch, &row);
    if (attr_has_snapshots(attr))
        row.snapshot = batch_add_bytes(batch, sample->snapshot);
    batch_add_sample(batch, &row);
}
