/* Takes records apart. The format has no checksums, so structure is all that exposes damage. */
#include "formats/perf/structure/record.h"

#include "libtrace/base/limits.h"
#include "libtrace/model/items.h"

enum {
    LARGEST_PID = 1 << 22,
    LARGEST_CPU = 1 << 16,
    SIMPLEPERF_TYPES = 256,
    ID_BITS = 48,
};

static size_t count_bits(uint64_t bits)
{
    return (size_t)__builtin_popcountll(bits);
}

static inline uint64_t word_if(struct cursor *cursor, uint64_t present, uint64_t otherwise)
{
    return present ? cursor_u64(cursor) : otherwise;
}

static struct bytes since(const struct cursor *cursor, size_t start)
{
    return bytes_after(bytes_of(cursor->data, cursor->position), start);
}

static void skip_read(struct cursor *cursor, uint64_t format)
{
    uint64_t count = word_if(cursor, format & READ_GROUP, 1);
    cursor_skip(cursor, WORD * count_bits(format & (READ_TIME_ENABLED | READ_TIME_RUNNING)));
    cursor_items(cursor, count, WORD * (1 + count_bits(format & (READ_ID | READ_LOST))));
}

static void skip_registers(struct cursor *cursor, uint64_t mask)
{
    uint64_t abi = cursor_u64(cursor);
    if (abi > UINT8_MAX)
        cursor_fail(cursor);
    cursor_skip(cursor, abi ? WORD * count_bits(mask) : 0);
}

static void skip_stack(struct cursor *cursor)
{
    uint64_t size = cursor_u64(cursor);
    cursor_skip(cursor, size);
    if (size && cursor_u64(cursor) > size)
        cursor_fail(cursor);
}

/* All that follows the call chain. */
static void parse_rare_fields(const struct perf_attr *attr, struct cursor *cursor,
                              struct perf_sample *sample)
{
    uint64_t type = attr->sample_type;
    size_t start = cursor->position;
    uint64_t branches = 0;
    if (type & SAMPLE_RAW)
        cursor_skip(cursor, cursor_u32(cursor));
    if (type & SAMPLE_BRANCH_STACK) {
        branches = cursor_u64(cursor);
        cursor_skip(cursor, attr->branch_type & BRANCH_HARDWARE_INDEX ? WORD : 0);
        cursor_items(cursor, branches, BRANCH_ENTRY_SIZE);
    }
    sample->middle = since(cursor, start);
    sample->branch_counters =
        cursor_items(cursor, attr->branch_type & BRANCH_COUNTERS ? branches : 0, WORD);

    start = cursor->position;
    if (type & SAMPLE_REGS_USER)
        skip_registers(cursor, attr->user_registers);
    if (type & SAMPLE_STACK_USER)
        skip_stack(cursor);
    sample->snapshot = since(cursor, start);

    start = cursor->position;
    cursor_skip(cursor, type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT) ? WORD : 0);
    cursor_skip(cursor, WORD * count_bits(type & (SAMPLE_DATA_SRC | SAMPLE_TRANSACTION)));
    if (type & SAMPLE_REGS_INTR)
        skip_registers(cursor, attr->interrupt_registers);
    cursor_skip(cursor, WORD * count_bits(type & (SAMPLE_PHYS_ADDR | SAMPLE_CGROUP |
                                                  SAMPLE_DATA_PAGE_SIZE | SAMPLE_CODE_PAGE_SIZE)));
    if (type & SAMPLE_AUX)
        cursor_skip(cursor, cursor_u64(cursor));
    if (type > SAMPLE_KNOWN)
        cursor_rest(cursor);
    sample->tail = since(cursor, start);
}

static inline __attribute__((always_inline)) bool parse_fields(const struct perf_attr *attr,
                                                               uint64_t type, enum byte_order order,
                                                               struct bytes body,
                                                               struct perf_record *record)
{
    static const uint64_t common = (SAMPLE_RAW - 1) | SAMPLE_IDENTIFIER;
    struct cursor cursor = cursor_over(body, order);
    struct perf_sample *sample = &record->sample;
    struct bytes none = bytes_of(NULL, 0);

    sample->identifier = word_if(&cursor, type & SAMPLE_IDENTIFIER, 0);
    sample->ip = word_if(&cursor, type & SAMPLE_IP, 0);
    sample->pid = type & SAMPLE_TID ? cursor_u32(&cursor) : ABSENT_ID;
    sample->tid = type & SAMPLE_TID ? cursor_u32(&cursor) : ABSENT_ID;
    record->time = word_if(&cursor, type & SAMPLE_TIME, ABSENT);
    sample->address = word_if(&cursor, type & SAMPLE_ADDR, 0);
    sample->id = word_if(&cursor, type & SAMPLE_ID, 0);
    sample->stream_id = word_if(&cursor, type & SAMPLE_STREAM_ID, 0);
    sample->cpu = type & SAMPLE_CPU ? cursor_u32(&cursor) : ABSENT_ID;
    sample->after_cpu = type & SAMPLE_CPU ? cursor_u32(&cursor) : 0;
    sample->period = word_if(&cursor, type & SAMPLE_PERIOD, attr->period);

    sample->read = none;
    if (type & SAMPLE_READ) {
        size_t start = cursor.position;
        skip_read(&cursor, attr->read_format);
        sample->read = since(&cursor, start);
    }
    sample->chain =
        type & SAMPLE_CALLCHAIN ? cursor_items(&cursor, cursor_u64(&cursor), WORD) : none;
    sample->middle = none;
    sample->branch_counters = none;
    sample->snapshot = none;
    sample->tail = none;
    if (type & ~common)
        parse_rare_fields(attr, &cursor, sample);
    return !cursor.failed && cursor_left(&cursor) == 0;
}

bool sample_parse(const struct perf_attr *attr, enum byte_order order, struct bytes body,
                  struct perf_record *record)
{
    /* What `perf record -g` gives gets a copy of its own, in which every test has been folded away.
     */
    static const uint64_t usual =
        SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_PERIOD | SAMPLE_CALLCHAIN;
    if (attr->sample_type == usual && order == ORDER_LITTLE)
        return parse_fields(attr, usual, ORDER_LITTLE, body, record);
    return parse_fields(attr, attr->sample_type, order, body, record);
}

/* perf insists that the id is at the same place for every event, so the first event tells where. */
static struct perf_event *event_of_sample(const struct perf_layout *layout, struct bytes body)
{
    if (layout->events.count <= 1)
        return layout_find(layout, 0);
    uint64_t type = layout->events.items[0].attr.sample_type;
    struct cursor cursor = cursor_over(body, layout->order);
    if (!(type & SAMPLE_IDENTIFIER))
        cursor_skip(&cursor,
                    WORD * count_bits(type & (SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR)));
    return layout_find(layout, word_if(&cursor, type & (SAMPLE_IDENTIFIER | SAMPLE_ID), 0));
}

static struct perf_event *event_of_trailer(const struct perf_layout *layout, struct bytes body)
{
    struct perf_event *first = layout_find(layout, 0);
    if (!first || !(first->attr.sample_type & SAMPLE_IDENTIFIER) || body.length < WORD)
        return first;
    struct cursor cursor = cursor_over(bytes_after(body, body.length - WORD), layout->order);
    struct perf_event *event = layout_find(layout, cursor_u64(&cursor));
    return event ? event : first;
}

static bool take_trailer(const struct perf_layout *layout, struct perf_record *record)
{
    record->event = event_of_trailer(layout, record->body);
    size_t size = record->event ? attr_trailer_size(&record->event->attr) : 0;
    if (size == 0 || size > record->body.length)
        return size == 0;
    struct cursor cursor =
        cursor_over(bytes_after(record->body, record->body.length - size), layout->order);
    record->body.length -= size;
    uint64_t type = record->event->attr.sample_type;
    cursor_skip(&cursor, type & SAMPLE_TID ? WORD : 0);
    record->time = word_if(&cursor, type & SAMPLE_TIME, ABSENT);
    return true;
}

uint64_t record_trailer_id(const struct perf_layout *layout, const struct perf_record *record)
{
    size_t distance = record->event ? attr_trailer_id_distance(&layout->events.items[0].attr) : 0;
    struct cursor cursor =
        cursor_over(bytes_after(record->whole, record->whole.length - distance), layout->order);
    return cursor_u64(&cursor);
}

/* A name ends within the record, after a fixed part. */
static bool has_name_at(struct bytes body, size_t offset)
{
    struct bytes name = bytes_after(body, offset);
    return bytes_before_nul(name).length < name.length;
}

static bool kernel_body_fits(uint32_t type, struct bytes body)
{
    switch (type) {
    case TYPE_MMAP:
        return has_name_at(body, 4 * WORD);
    case TYPE_MMAP2:
        return has_name_at(body, mmap2_name_offset(body));
    case TYPE_COMM:
        return has_name_at(body, WORD);
    case TYPE_KSYMBOL:
        return has_name_at(body, 2 * WORD);
    case TYPE_FORK:
    case TYPE_EXIT:
    case TYPE_THROTTLE:
    case TYPE_UNTHROTTLE:
        return body.length == 3 * WORD;
    case TYPE_LOST:
        return body.length == 2 * WORD;
    case TYPE_LOST_SAMPLES:
        return body.length == WORD;
    default:
        return true;
    }
}

/* The kernel counts ids up from 1. Records that a damaged size has swallowed are no such numbers.
 */
static bool are_ids(struct bytes ids, enum byte_order order)
{
    struct cursor cursor = cursor_over(ids, order);
    uint64_t bits = 0;
    while (cursor_left(&cursor) >= WORD)
        bits |= cursor_u64(&cursor);
    return bits >> ID_BITS == 0;
}

static bool user_body_fits(uint32_t type, struct bytes body, enum byte_order order)
{
    struct cursor cursor = cursor_over(body, order);
    struct perf_attr attr;
    switch (type) {
    case TYPE_ATTR:
        return attr_decode(body, order, &attr) && attr.size <= body.length &&
               are_ids(bytes_after(body, attr.size), order);
    case TYPE_FINISHED_ROUND:
    case TYPE_FINISHED_INIT:
        return body.length == 0;
    case TYPE_ID_INDEX:
        cursor_items(&cursor, cursor_u64(&cursor), 4 * WORD);
        return !cursor.failed;
    case TYPE_FEATURE:
        return cursor_u64(&cursor) < FEATURE_COUNT && !cursor.failed;
    case TYPE_COMPRESSED2:
        cursor_skip(&cursor, cursor_u64(&cursor));
        return !cursor.failed && cursor_left(&cursor) < WORD;
    default:
        return body.length > 0;
    }
}

/* The length of the data that follows a record without counting in its size. */
static uint64_t payload_length(uint32_t type, struct bytes body, enum byte_order order)
{
    struct cursor cursor = cursor_over(body, order);
    if (type == TYPE_AUXTRACE)
        return cursor_u64(&cursor);
    /* simpleperf puts tracing data inside the record. */
    return type == TYPE_TRACING_DATA && body.length <= WORD ? cursor_u32(&cursor) : 0;
}

static bool header_fits(uint32_t type, uint16_t size)
{
    bool from_simpleperf = type >= TYPE_SIMPLEPERF && type < TYPE_SIMPLEPERF + SIMPLEPERF_TYPES;
    bool may_be_unaligned = from_simpleperf || (type >= TYPE_ATTR && type <= TYPE_LAST_KNOWN);
    return type != 0 && type <= UINT16_MAX && size >= RECORD_HEADER_SIZE &&
           (may_be_unaligned || size % sizeof(uint32_t) == 0);
}

bool record_find_late_ids(const struct perf_layout *layout, struct bytes body,
                          struct bytes *entries)
{
    struct cursor cursor = cursor_over(body, layout->order);
    *entries = cursor_items(&cursor, cursor_u64(&cursor), LATE_ID_SIZE);
    if (cursor.failed || cursor_left(&cursor))
        return false;
    for (cursor = cursor_over(*entries, layout->order); cursor_left(&cursor);
         cursor_skip(&cursor, WORD)) {
        if (cursor_u64(&cursor) >= layout->events.count)
            return false;
    }
    return true;
}

static enum verdict judge_body(const struct perf_layout *layout, struct perf_record *record)
{
    uint32_t type = record->type;
    bool fits;
    if (type == TYPE_SAMPLE) {
        record->event = event_of_sample(layout, record->body);
        fits = record->event &&
               sample_parse(&record->event->attr, layout->order, record->body, record);
        if (record->time >= OFF_CPU_TIME && fits && attr_is_bpf_output(&record->event->attr))
            record->time = ABSENT;
    } else if (type <= TYPE_CALLCHAIN_DEFERRED) {
        fits = take_trailer(layout, record) && kernel_body_fits(type, record->body);
    } else if (type >= TYPE_ATTR && type <= TYPE_LAST_KNOWN) {
        fits = user_body_fits(type, record->body, layout->order);
    } else if (type == TYPE_SIMPLEPERF_EVENT_IDS) {
        fits = record_find_late_ids(layout, record->body, &(struct bytes){0});
    } else {
        return VERDICT_UNKNOWN;
    }
    return fits ? VERDICT_VALID : VERDICT_INVALID;
}

enum verdict record_parse(const struct perf_layout *layout, struct bytes bytes,
                          struct perf_record *record)
{
    struct cursor cursor = cursor_over(bytes, layout->order);
    record->type = cursor_u32(&cursor);
    record->misc = cursor_u16(&cursor);
    uint16_t size = cursor_u16(&cursor);
    record->length = MAX(size, (size_t)RECORD_HEADER_SIZE);
    record->time = ABSENT;
    record->event = NULL;
    if (cursor.failed)
        return VERDICT_INCOMPLETE;
    if (!header_fits(record->type, size))
        return VERDICT_INVALID;
    record->body = cursor_bytes(&cursor, size - RECORD_HEADER_SIZE);
    if (cursor.failed)
        return VERDICT_INCOMPLETE;

    uint64_t payload = payload_length(record->type, record->body, layout->order);
    if (payload > LIMIT_RECORD_SIZE)
        return VERDICT_INVALID;
    record->length += (size_t)payload;
    if (record->length > bytes.length)
        return VERDICT_INCOMPLETE;
    record->whole = bytes_head(bytes, record->length);
    return judge_body(layout, record);
}

static bool is_below_or_absent(uint32_t id, uint32_t bound)
{
    return id < bound || id == ABSENT_ID;
}

bool record_is_convincing(const struct perf_record *record)
{
    const struct perf_sample *sample = &record->sample;
    /* A lone 1 among zeros, as in an attr, reads as a mapping without a name. */
    if (record->type == TYPE_MMAP &&
        bytes_before_nul(bytes_after(record->body, 4 * WORD)).length == 0)
        return false;
    switch (record->type) {
    case TYPE_SAMPLE:
        return is_below_or_absent(sample->pid, LARGEST_PID << 4) &&
               is_below_or_absent(sample->tid, LARGEST_PID << 4) &&
               is_below_or_absent(sample->cpu, LARGEST_CPU);
    case TYPE_MMAP:
    case TYPE_MMAP2:
    case TYPE_COMM:
    case TYPE_FORK:
    case TYPE_EXIT:
        return (record->misc & 0x0ff8) == 0 && record->length % WORD == 0 &&
               record->length <= 8 * KIB;
    case TYPE_ATTR:
    case TYPE_FEATURE:
    case TYPE_FINISHED_ROUND:
    case TYPE_FINISHED_INIT:
    case TYPE_COMPRESSED:
    case TYPE_COMPRESSED2:
        return record->misc == 0;
    default:
        return false;
    }
}
