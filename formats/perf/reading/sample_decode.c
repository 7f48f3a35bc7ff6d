/* From a sample record to a row, but for its stack: see stacks.h. */
#include "formats/perf/reading/sample_decode.h"

#include "formats/perf/structure/off_cpu.h"

void sample_decoder_skip(struct sample_decoder *decoder)
{
    map_clear(&decoder->since_gap);
    decoder->has_gap = true;
}

void sample_decoder_release(struct sample_decoder *decoder)
{
    map_release(&decoder->counters);
    map_release(&decoder->since_gap);
}

static bool is_first_since_gap(struct sample_decoder *decoder, const struct perf_attr *attr,
                               uint64_t id, uint32_t tid, tbt_batch *batch)
{
    struct map_entry *samples = running_counter(&decoder->since_gap, attr, id, tid);
    batch->failed |= !samples;
    return samples && samples->value++ == 0;
}

/* Stores the READ field with each value replaced by what its difference leaves unexplained, which
 * is 0 unless the buffer was written backwards or the counter belongs to no event. */
static void take_counters(struct sample_decoder *decoder, const struct perf_layout *layout,
                          const struct perf_record *record, tbt_batch *batch, struct sample *row)
{
    const struct perf_attr *attr = &record->event->attr;
    struct buffer *source = &batch->bytes;
    buffer_put_blob(source, record->sample.read);
    size_t start = source->length - record->sample.read.length;
    struct read_value value;
    bool has_own = false;
    bool restarts = false;
    bool runs_backwards = attr->flags & ATTR_WRITE_BACKWARD;
    source->order = layout->order;
    for (size_t i = 0; read_value_at(attr, record->sample.read, layout->order, i, &value); i++) {
        struct map_entry *last = running_counter(&decoder->counters, attr, value.id, row->tid);
        const struct perf_event *event = layout_find(layout, value.id);
        batch->failed |= !last;
        if (!last || !event)
            continue;
        /* counters.h lets the first counter fall only where the group has begun again. */
        restarts |= i == 0 && value.value < last->value && !runs_backwards;
        last->value = restarts ? 0 : last->value;
        uint64_t weight = value.value - MIN(value.value, last->value);
        uint64_t unexplained = runs_backwards ? value.value - last->value - weight : 0;
        buffer_patch_u64(source, start + value.position, unexplained);
        last->value += weight + unexplained;
        /* After a gap, the period is all that is known to belong to this sample. */
        if (decoder->has_gap && is_first_since_gap(decoder, attr, value.id, row->tid, batch))
            weight = event == record->event ? MIN(record->sample.period, weight) : 0;
        if (event == record->event && !has_own)
            row->weight = weight;
        else
            batch_add_counter(batch, row, (struct counter){weight, event->event});
        has_own |= event == record->event;
    }
}

static void put_source(struct sample_decoder *decoder, const struct perf_layout *layout,
                       const struct perf_record *record, tbt_batch *batch, struct sample *row)
{
    const struct perf_sample *sample = &record->sample;
    const struct perf_attr *attr = &record->event->attr;
    struct buffer *source = &batch->bytes;
    size_t start = source->length;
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
    struct sleeper sleeper;
    if (off_cpu_find_sleeper(record->event, sample, layout->order, &sleeper)) {
        row->pid = sleeper.pid;
        row->tid = sleeper.tid;
        row->weight = sleeper.period;
    }
    row->source = (struct span){(uint32_t)start, (uint32_t)(source->length - start)};
}

void sample_decode(struct sample_decoder *decoder, const struct perf_layout *layout,
                   const struct perf_record *record, tbt_batch *batch)
{
    const struct perf_sample *sample = &record->sample;
    const struct perf_attr *attr = &record->event->attr;
    if (!ARRAY_RESERVE(&batch->samples, 1)) {
        batch->failed = true;
        return;
    }
    struct sample *row = &batch->samples.items[batch->samples.count++];
    *row = (struct sample){
        .time = record->time,
        .weight = sample->period,
        .count = 1,
        .event = record->event->event,
        .pid = sample->pid,
        .tid = sample->tid,
        .cpu = sample->cpu,
    };
    if (attr->sample_type & OPAQUE_FIELDS)
        put_source(decoder, layout, record, batch, row);
    if (attr_has_snapshots(attr))
        batch_set_snapshot(batch, row, sample->snapshot);
}
