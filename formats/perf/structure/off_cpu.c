/* The RAW field of off-CPU samples. */
#include "formats/perf/structure/off_cpu.h"

enum {
    AT_PID = sizeof(uint32_t), /* after the field's size */
    AT_TID = AT_PID + sizeof(uint32_t),
    AT_PERIOD = AT_TID + sizeof(uint32_t),
};

bool off_cpu_is_event(const struct perf_attr *attr, struct bytes name)
{
    return attr_is_bpf_output(attr) && bytes_start_with(name, "offcpu-time");
}

bool off_cpu_find_sleeper(const struct perf_event *event, const struct perf_sample *sample,
                          enum byte_order order, struct sleeper *sleeper)
{
    if (!event->is_off_cpu || !(event->attr.sample_type & SAMPLE_RAW))
        return false;
    struct cursor field = cursor_over(sample->middle, order);
    struct cursor raw = cursor_over(cursor_bytes(&field, cursor_u32(&field)), order);
    sleeper->pid = cursor_u32(&raw);
    sleeper->tid = cursor_u32(&raw);
    sleeper->period = cursor_u64(&raw);
    sleeper->chain = cursor_items(&raw, cursor_u64(&raw), WORD);
    return !raw.failed;
}

void off_cpu_patch_sleeper(struct buffer *out, size_t position, const struct sample *row)
{
    buffer_patch_u32(out, position + AT_PID, row->pid);
    buffer_patch_u32(out, position + AT_TID, row->tid);
    buffer_patch_u64(out, position + AT_PERIOD, row->weight);
}

void off_cpu_put_bystander(const struct perf_sample *sample, struct buffer *out)
{
    buffer_put_varint(out, sample->ip);
    buffer_put_varint(out, sample->pid);
    buffer_put_varint(out, sample->tid);
    buffer_put_varint(out, sample->period);
}

bool off_cpu_take_bystander(struct bytes bytes, struct perf_sample *sample)
{
    struct cursor cursor = cursor_over(bytes, ORDER_LITTLE);
    sample->ip = cursor_varint(&cursor);
    sample->pid = (uint32_t)cursor_varint(&cursor);
    sample->tid = (uint32_t)cursor_varint(&cursor);
    sample->period = cursor_varint(&cursor);
    return !cursor.failed;
}
