/* Decodes, encodes and names attrs. */
#include "formats/perf/structure/attr.h"

#include <inttypes.h>

enum attr_offset {
    AT_TYPE = 0,
    AT_SIZE = 4,
    AT_CONFIG = 8,
    AT_PERIOD = 16,
    AT_SAMPLE_TYPE = 24,
    AT_READ_FORMAT = 32,
    AT_FLAGS = 40,
    AT_BRANCH_TYPE = 72,
    AT_USER_REGISTERS = 80,
    AT_USER_STACK_SIZE = 88,
    AT_INTERRUPT_REGISTERS = 96,
    AT_AUX_ACTION = 116,
};

#define COMPATIBLE_FLAGS ((UINT64_C(1) << ATTR_COMPATIBLE_FLAG_COUNT) - 1)

/* A big-endian compiler hands out bit-fields from the top. */
static uint64_t mirror_if_big(uint64_t bits, enum byte_order order)
{
    if (order == ORDER_LITTLE)
        return bits;
    uint64_t mirrored = 0;
    for (unsigned i = 0; i < 64; i++)
        mirrored |= (bits >> i & 1) << (63 - i);
    return mirrored;
}

bool attr_decode(struct bytes raw, enum byte_order order, struct perf_attr *attr)
{
    struct cursor cursor = cursor_over(raw, order);
    *attr = (struct perf_attr){.raw = raw};
    attr->type = cursor_u32(&cursor);
    attr->size = cursor_u32(&cursor);
    attr->config = cursor_u64(&cursor);
    attr->period = cursor_u64(&cursor);
    attr->sample_type = cursor_u64(&cursor);
    attr->read_format = cursor_u64(&cursor);
    attr->flags = mirror_if_big(cursor_u64(&cursor), order);
    /* Older attrs end before these, which then read as 0. */
    cursor_seek(&cursor, AT_BRANCH_TYPE);
    attr->branch_type = cursor_u64(&cursor);
    attr->user_registers = cursor_u64(&cursor);
    attr->user_stack_size = cursor_u32(&cursor);
    cursor_seek(&cursor, AT_INTERRUPT_REGISTERS);
    attr->interrupt_registers = cursor_u64(&cursor);

    if (attr->size == 0 && attr->sample_type != 0)
        attr->size = SMALLEST_ATTR;
    return raw.length >= SMALLEST_ATTR && attr->size >= SMALLEST_ATTR &&
           attr->size <= LARGEST_ATTR && attr->size % sizeof(uint32_t) == 0 &&
           attr->type <= UINT16_MAX && attr->sample_type <= UINT32_MAX &&
           attr->read_format <= UINT16_MAX;
}

void attr_encode(const struct perf_attr *attr, struct buffer *out)
{
    size_t start = out->length;
    struct bytes kept = bytes_head(attr->raw, attr->size);
    buffer_put(out, kept);
    buffer_put_zeros(out, attr->size - kept.length);
    buffer_patch_u32(out, start + AT_TYPE, attr->type);
    buffer_patch_u32(out, start + AT_SIZE, attr->size);
    buffer_patch_u64(out, start + AT_CONFIG, attr->config);
    buffer_patch_u64(out, start + AT_PERIOD, attr->period);
    buffer_patch_u64(out, start + AT_SAMPLE_TYPE, attr->sample_type);
    buffer_patch_u64(out, start + AT_READ_FORMAT, attr->read_format);
    buffer_patch_u64(out, start + AT_FLAGS, mirror_if_big(attr->flags, out->order));
    /* The buffer ignores a patch past its end, where a short attr has no such field. */
    buffer_patch_u64(out, start + AT_BRANCH_TYPE, attr->branch_type);
    buffer_patch_u64(out, start + AT_USER_REGISTERS, attr->user_registers);
    buffer_patch_u32(out, start + AT_USER_STACK_SIZE, attr->user_stack_size);
}

static bool has_aux_action(const struct perf_attr *attr)
{
    return !bytes_are_zero(bytes_head(bytes_after(attr->raw, AT_AUX_ACTION), sizeof(uint32_t)));
}

bool attr_is_too_new(const struct perf_attr *attr)
{
    return attr->size > COMPATIBLE_ATTR || attr->flags > COMPATIBLE_FLAGS || has_aux_action(attr) ||
           attr->branch_type & BRANCH_COUNTERS || attr_counts_by_thread(attr);
}

void attr_make_compatible(struct perf_attr *attr)
{
    attr->size = MIN(attr->size, (uint32_t)COMPATIBLE_ATTR);
    attr->flags &= COMPATIBLE_FLAGS;
    attr->branch_type &= ~(uint64_t)BRANCH_COUNTERS;
    if (attr_counts_by_thread(attr))
        attr->flags &= ~(uint64_t)ATTR_INHERIT;
    if (has_aux_action(attr))
        attr->raw = bytes_head(attr->raw, AT_AUX_ACTION);
}

bool attr_is_clock(const struct perf_attr *attr)
{
    return attr->type == EVENT_TYPE_SOFTWARE && attr->config <= SOFTWARE_TASK_CLOCK;
}

uint64_t attr_period(const struct perf_attr *attr)
{
    if (!(attr->flags & ATTR_FREQUENCY))
        return attr->period;
    return attr_is_clock(attr) && attr->period ? 1000000000 / attr->period : 0;
}

/* In words from a sample's start, plus 1; 0 if it has no id. */
static int sample_id_place(uint64_t type)
{
    if (type & SAMPLE_IDENTIFIER)
        return 1;
    uint64_t before = type & (SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR);
    return type & SAMPLE_ID ? 1 + __builtin_popcountll(before) : 0;
}

size_t attr_trailer_id_distance(const struct perf_attr *attr)
{
    uint64_t type = attr->flags & ATTR_SAMPLE_ID_ALL ? attr->sample_type : 0;
    if (type & SAMPLE_IDENTIFIER)
        return WORD;
    uint64_t from_id = type & (SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU);
    return type & SAMPLE_ID ? WORD * (size_t)__builtin_popcountll(from_id) : 0;
}

bool attrs_can_mix(const struct perf_attr *one, const struct perf_attr *other)
{
    return sample_id_place(one->sample_type) != 0 &&
           sample_id_place(one->sample_type) == sample_id_place(other->sample_type) &&
           attr_trailer_id_distance(one) == attr_trailer_id_distance(other);
}

static bool put_cache_name(uint64_t config, struct buffer *out)
{
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const accesses[] = {"loads", "stores", "prefetches"};
    static const char *const misses[] = {"load-misses", "store-misses", "prefetch-misses"};
    uint64_t cache = config & 0xff;
    uint64_t operation = config >> 8 & 0xff;
    if (cache >= COUNT_OF(caches) || operation >= COUNT_OF(accesses) || config >> 16 > 1)
        return false;
    buffer_printf(out, "%s-%s", caches[cache], (config >> 16 ? misses : accesses)[operation]);
    return true;
}

void attr_put_name(const struct perf_attr *attr, struct buffer *out)
{
    static const char *const hardware[] = {"cycles",
                                           "instructions",
                                           "cache-references",
                                           "cache-misses",
                                           "branches",
                                           "branch-misses",
                                           "bus-cycles",
                                           "stalled-cycles-frontend",
                                           "stalled-cycles-backend",
                                           "ref-cycles"};
    static const char *const software[] = {
        "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
        "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
        "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches"};

    if (attr->type == EVENT_TYPE_HARDWARE && attr->config < COUNT_OF(hardware))
        buffer_put_text(out, hardware[attr->config]);
    else if (attr->type == EVENT_TYPE_SOFTWARE && attr->config < COUNT_OF(software))
        buffer_put_text(out, software[attr->config]);
    else if (attr->type == EVENT_TYPE_TRACEPOINT)
        buffer_printf(out, "tracepoint-%" PRIu64, attr->config);
    else if (attr->type == EVENT_TYPE_RAW)
        buffer_printf(out, "r%" PRIx64, attr->config);
    else if (attr->type != EVENT_TYPE_CACHE || !put_cache_name(attr->config, out))
        buffer_printf(out, "pmu%" PRIu32 "/config=0x%" PRIx64 "/", attr->type, attr->config);

    uint64_t excluded = attr->flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL);
    if (excluded == ATTR_EXCLUDE_KERNEL)
        buffer_put_text(out, ":u");
    else if (excluded == ATTR_EXCLUDE_USER)
        buffer_put_text(out, ":k");
}
