/* What perf checks in the records that are not samples: their types, sizes and ids. */
#include "formats/perf/repair/mender.h"

#include "formats/perf/structure/shapes.h"

enum {
    INDEX_ENTRY_SIZE = 4 * WORD,
    THREAD_ENTRY_SIZE = 3 * WORD,
    AUXTRACE_BODY_SIZE = 5 * WORD,
    MOST_IDS_COMPARED = 4096,
    TYPE_BITS = 16,
};

enum cpu_map_kind {
    CPU_LIST,
    CPU_MASK,
    CPU_RANGE,
};

enum update_kind {
    UPDATE_UNIT,
    UPDATE_SCALE,
    UPDATE_NAME,
    UPDATE_CPUS,
};

#define NEARBY_NS UINT64_C(10000000000)

/* Without header and trailer, for the types that record_parse does not look into. */
static const uint8_t smallest_body[TYPE_LAST_KNOWN + 1] = {
    [TYPE_READ] = 2 * WORD,        [TYPE_AUX] = 3 * WORD,       [TYPE_ITRACE_START] = WORD,
    [TYPE_SWITCH_CPU_WIDE] = WORD, [TYPE_BPF_EVENT] = 2 * WORD, [TYPE_CGROUP] = 2 * WORD,
    [TYPE_TEXT_POKE] = 2 * WORD,   [TYPE_STAT] = 5 * WORD,      [TYPE_STAT_ROUND] = 2 * WORD,
    [TYPE_TIME_CONV] = 3 * WORD,
};

static bool is_cpu_map(struct cursor body)
{
    uint16_t kind = cursor_u16(&body);
    uint16_t count = cursor_u16(&body);
    if (kind == CPU_LIST) {
        cursor_items(&body, count, sizeof(uint16_t));
        return !body.failed && count > 0;
    }
    if (kind == CPU_MASK) {
        uint16_t width = cursor_u16(&body);
        return (width == sizeof(uint32_t) || width == WORD) &&
               (size_t)count * width <= cursor_left(&body);
    }
    uint16_t first = cursor_u16(&body);
    uint16_t last = cursor_u16(&body);
    return kind == CPU_RANGE && !body.failed && first <= last && last < INT16_MAX;
}

static bool is_event_update(const struct perf_layout *layout, struct cursor body)
{
    uint64_t kind = cursor_u64(&body);
    if (!layout_find(layout, cursor_u64(&body)) || body.failed)
        return false;
    if (kind == UPDATE_CPUS)
        return is_cpu_map(body);
    struct bytes rest = cursor_rest(&body);
    return kind == UPDATE_SCALE ? rest.length >= WORD
                                : kind < UPDATE_CPUS && bytes_before_nul(rest).length < rest.length;
}

static bool holds_list(struct cursor body, size_t entry_size)
{
    cursor_items(&body, cursor_u64(&body), entry_size);
    return !body.failed;
}

/* Tracers have numbers of their own, beyond the kernel's fixed ones. */
static bool may_have_tracer(const struct perf_header *header)
{
    bool has_tracer = header->is_guessed;
    ARRAY_EACH(event, &header->layout.events)
        has_tracer |= event->attr.type > EVENT_TYPE_BREAKPOINT;
    return has_tracer;
}

/* The current perf refuses all but three of these, but older recorders did write them. */
static bool may_be_unaligned(uint32_t type)
{
    return type == TYPE_TRACING_DATA || type == TYPE_BUILD_ID || type == TYPE_AUXTRACE ||
           type == TYPE_CPU_MAP || type == TYPE_EVENT_UPDATE || type == TYPE_FEATURE ||
           type < TYPE_ATTR || type >= TYPE_SIMPLEPERF;
}

static bool is_well_formed(const struct perf_header *header, const struct perf_record *record)
{
    struct cursor body = cursor_over(record->body, header->layout.order);
    if (record->length % WORD != 0 && !may_be_unaligned(record->type))
        return false;
    switch (record->type) {
    case TYPE_MMAP2:
        cursor_seek(&body, 4 * WORD);
        return !(record->misc & MISC_MMAP_BUILD_ID) || cursor_u8(&body) <= LONGEST_BUILD_ID;
    case TYPE_NAMESPACES:
        cursor_skip(&body, WORD);
        return holds_list(body, 2 * WORD);
    case TYPE_BUILD_ID:
        return feature_check(FEATURE_BUILD_ID, record->whole, body.order) != FEATURE_MALFORMED;
    case TYPE_AUXTRACE_INFO:
    case TYPE_AUXTRACE_ERROR:
        return may_have_tracer(header);
    case TYPE_AUXTRACE:
        return record->body.length == AUXTRACE_BODY_SIZE;
    case TYPE_THREAD_MAP:
        return holds_list(body, THREAD_ENTRY_SIZE) && cursor_u64(&body) > 0;
    case TYPE_CPU_MAP:
        return is_cpu_map(body);
    case TYPE_STAT_CONFIG:
        return holds_list(body, 2 * WORD);
    case TYPE_EVENT_UPDATE:
        return is_event_update(&header->layout, body);
    default:
        return record->type > TYPE_LAST_KNOWN || record->body.length >= smallest_body[record->type];
    }
}

static void begin_copy(const struct perf_layout *layout, const struct perf_record *record,
                       struct buffer *copy)
{
    if (record->whole.data == copy->data)
        return;
    copy->order = layout->order;
    copy->length = 0;
    buffer_put(copy, record->whole);
}

static bool parse_copy(const struct perf_layout *layout, const struct buffer *copy,
                       struct perf_record *record)
{
    return !copy->failed && record_parse(layout, buffer_bytes(copy), record) == VERDICT_VALID;
}

static bool is_nearby(uint64_t time, uint64_t other)
{
    return time != ABSENT && other != ABSENT && MAX(time, other) - MIN(time, other) < NEARBY_NS;
}

/* Whether the record is just what one of this type would be, which chance would hardly make it. */
static bool fits_type(const struct perf_header *header, const struct perf_record *record,
                      uint64_t time)
{
    if (record->type == TYPE_SAMPLE)
        return record_is_convincing(record) &&
               (time == ABSENT
                    ? record->sample.pid == record->sample.tid && record->time > NEARBY_NS
                    : is_nearby(record->time, time));
    if (record->type < TYPE_ATTR)
        return (record_is_convincing(record) || record->type == TYPE_KSYMBOL) &&
               (record->time == 0 || time == ABSENT || is_nearby(record->time, time));
    bool has_own_shape = record->type == TYPE_ID_INDEX || record->type == TYPE_THREAD_MAP ||
                         record->type == TYPE_CPU_MAP || record->type == TYPE_EVENT_UPDATE;
    return (has_own_shape || record_is_convincing(record)) && record->type != TYPE_COMPRESSED &&
           is_well_formed(header, record);
}

static bool try_type(const struct perf_header *header, struct perf_record *record, uint32_t type,
                     uint64_t time, struct buffer *copy)
{
    struct perf_record other;
    begin_copy(&header->layout, record, copy);
    buffer_patch_u32(copy, 0, type);
    if (!parse_copy(&header->layout, copy, &other) || !fits_type(header, &other, time))
        return false;
    *record = other;
    return true;
}

static bool is_unknown_type(uint32_t type)
{
    return type > TYPE_LAST_KNOWN || (type > TYPE_CALLCHAIN_DEFERRED && type < TYPE_ATTR);
}

/* A type that is not known may be a newer one, so it is changed only if the rest is exactly a
 * sample, or a record whose type differs in one bit. */
static bool mend_type(const struct perf_header *header, struct perf_record *record, uint64_t time,
                      struct buffer *copy)
{
    bool is_unknown = is_unknown_type(record->type) || record->type > TYPE_COMPRESSED2;
    bool may_be_sample = time != ABSENT && __builtin_popcount(record->type ^ TYPE_SAMPLE) == 1;
    if ((is_unknown || may_be_sample) && try_type(header, record, TYPE_SAMPLE, time, copy))
        return true;
    for (unsigned bit = 0; is_unknown && bit < TYPE_BITS; bit++) {
        uint32_t type = record->type ^ 1U << bit;
        /* simpleperf's own types are the kernel's and one more bit. */
        if (!is_unknown_type(type) &&
            (record->type < TYPE_SIMPLEPERF || header->features.of[FEATURE_VERSION]) &&
            try_type(header, record, type, time, copy))
            return true;
    }
    return false;
}

/* 0, which stands for the first event, if there are none or too many. */
static uint64_t most_similar_id(const struct perf_layout *layout, uint64_t id)
{
    uint64_t best = 0;
    if (layout->by_id.entries.count > MOST_IDS_COMPARED)
        return best;
    ARRAY_EACH(entry, &layout->by_id.entries) {
        if (!best || __builtin_popcountll(entry->first ^ id) < __builtin_popcountll(best ^ id))
            best = entry->first;
    }
    return best;
}

/* The id only says how the trailer is laid out, so the record means the same with another. */
static struct mending mend_trailer(const struct perf_header *header, struct perf_record *record,
                                   struct buffer *copy)
{
    const struct perf_layout *layout = &header->layout;
    uint64_t id = record_trailer_id(layout, record);
    bool is_alone = layout->events.count == 1;
    if (id == 0 || (is_alone && !header->is_pipe) || map_find(&layout->by_id, id, 0))
        return (struct mending){0};
    begin_copy(layout, record, copy);
    buffer_patch_u64(copy, copy->length - attr_trailer_id_distance(&layout->events.items[0].attr),
                     most_similar_id(layout, id));
    return (struct mending){is_alone ? NULL : "a record's trailer has an id that no event has",
                            !parse_copy(layout, copy, record)};
}

/* The index lists the ids in the order of the attrs. */
static struct mending mend_index(const struct perf_header *header, struct perf_record *record,
                                 struct buffer *copy)
{
    const struct perf_layout *layout = &header->layout;
    struct cursor body = cursor_over(record->body, layout->order);
    uint64_t count = cursor_u64(&body);
    uint64_t unknown = 0;
    for (uint64_t i = 0; i < count; i++) {
        unknown += !map_find(&layout->by_id, cursor_u64(&body), 0);
        cursor_skip(&body, INDEX_ENTRY_SIZE - WORD);
    }
    /* Entries may have a second part, of two words. */
    bool has_right_count = cursor_left(&body) == 0 || cursor_left(&body) >= count * 2 * WORD;
    if (unknown == 0 && has_right_count)
        return (struct mending){0};
    struct mending mending = {header->is_guessed ? NULL : "the id index does not match the events",
                              unknown != 1 || count != layout->by_id.entries.count};
    begin_copy(layout, record, copy);
    for (size_t i = 0; i < count && !mending.is_dropped; i++)
        buffer_patch_u64(copy, RECORD_HEADER_SIZE + WORD + i * INDEX_ENTRY_SIZE,
                         layout->by_id.entries.items[i].first);
    mending.is_dropped |= !parse_copy(layout, copy, record);
    return mending;
}

static bool suits_the_others(const struct perf_layout *layout, struct bytes body)
{
    struct perf_attr attr;
    attr_decode(body, layout->order, &attr);
    return layout->events.count == 0 || attrs_can_mix(&layout->events.items[0].attr, &attr);
}

static bool is_good_feature(const struct perf_header *header, struct bytes body)
{
    struct cursor cursor = cursor_over(body, header->layout.order);
    unsigned feature = (unsigned)cursor_u64(&cursor);
    struct bytes content = cursor_rest(&cursor);
    return feature != 0 && (content.length == 0 ||
                            feature_check(feature, content, cursor.order) != FEATURE_MALFORMED);
}

struct mending record_mend(const struct perf_header *header, struct perf_record *record,
                           uint64_t time, struct buffer *copy)
{
    if (mend_type(header, record, time, copy))
        return (struct mending){"a record's type is damaged", false};
    if (!is_well_formed(header, record))
        return (struct mending){"a record's content does not suit its type", true};
    if (record->type == TYPE_FEATURE && !is_good_feature(header, record->body))
        return (struct mending){"a feature is damaged", true};
    if (record->type == TYPE_ATTR && !suits_the_others(&header->layout, record->body))
        return (struct mending){"an event's records cannot be told from the others'", true};
    if (record->type == TYPE_ID_INDEX)
        return mend_index(header, record, copy);
    if (record->type <= TYPE_CALLCHAIN_DEFERRED)
        return mend_trailer(header, record, copy);
    return (struct mending){0};
}

void sample_mend_lone_id(const struct perf_layout *layout, struct perf_record *record)
{
    struct perf_sample *sample = &record->sample;
    uint64_t *id =
        record->event->attr.sample_type & SAMPLE_IDENTIFIER ? &sample->identifier : &sample->id;
    if (*id && !map_find(&layout->by_id, *id, 0))
        *id = most_similar_id(layout, *id);
}
