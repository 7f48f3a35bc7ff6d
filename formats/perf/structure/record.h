/* Takes one record apart, and judges whether it can be one. */
#ifndef FORMATS_PERF_STRUCTURE_RECORD_H
#define FORMATS_PERF_STRUCTURE_RECORD_H

#include "formats/perf/structure/layout.h"

/* The fields that an event does not record are 0, or absent where the model has such a value. */
struct perf_sample {
    uint64_t identifier;
    uint64_t ip;
    uint64_t address;
    uint64_t id;
    uint64_t stream_id;
    uint64_t period;
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu;
    uint32_t after_cpu;
    struct bytes read;
    struct bytes chain;  /* without its count */
    struct bytes middle; /* raw data and branches */
    struct bytes branch_counters;
    struct bytes snapshot; /* registers, stack memory, or both */
    struct bytes tail;
};

struct perf_record {
    uint32_t type;
    uint16_t misc;
    size_t length; /* with any payload that its size leaves out */
    struct bytes whole;
    struct bytes body; /* between the header and the trailer */
    uint64_t time;     /* ABSENT if it has none */
    struct perf_event *event;
    struct perf_sample sample;
};

enum verdict {
    VERDICT_INVALID,
    VERDICT_INCOMPLETE, /* record->length bytes are needed to tell */
    VERDICT_UNKNOWN,    /* a type that may be newer than this code */
    VERDICT_VALID,
};

enum verdict record_parse(const struct perf_layout *layout, struct bytes bytes,
                          struct perf_record *record);

/* Whether `body` is exactly one sample of this attr. */
bool sample_parse(const struct perf_attr *attr, enum byte_order order, struct bytes body,
                  struct perf_record *record);

/* The id in the trailer of a valid record that is not a sample; 0 if it has none. */
uint64_t record_trailer_id(const struct perf_layout *layout, const struct perf_record *record);

static inline bool type_is_compressed(uint32_t type)
{
    return type == TYPE_COMPRESSED || type == TYPE_COMPRESSED2;
}

/* Whether this is the body of a TYPE_SIMPLEPERF_EVENT_IDS. If so, it gives the entries: each is a
 * u64 index of an event, and a u64 id. */
bool record_find_late_ids(const struct perf_layout *layout, struct bytes body,
                          struct bytes *entries);

/* Whether a valid record is of a kind, and has values, that chance would hardly produce. */
bool record_is_convincing(const struct perf_record *record);

/* Appends a header, and gives its position for record_close. That fills in the size, and is false
 * if the record is too large to have one. */
static inline size_t record_open(struct buffer *out, uint32_t type, unsigned misc)
{
    size_t start = out->length;
    buffer_put_u32(out, type);
    buffer_put_u16(out, (uint16_t)misc);
    buffer_put_u16(out, 0);
    return start;
}

static inline bool record_close(struct buffer *out, size_t start)
{
    buffer_patch_u16(out, start + RECORD_HEADER_SIZE - sizeof(uint16_t),
                     (uint16_t)(out->length - start));
    return out->length - start <= LARGEST_RECORD;
}

/* Before Linux 3.16, an MMAP2 had no word for protection and flags. That word starts with a small
 * number, and a name never does. */
static inline size_t mmap2_name_offset(struct bytes body)
{
    struct cursor cursor = cursor_over(bytes_after(body, 7 * WORD), ORDER_LITTLE);
    return cursor_u8(&cursor) > ' ' ? 7 * WORD : 8 * WORD;
}

/* Whether the header alone is that of a sample, whatever the layout. */
static inline bool starts_like_sample(struct bytes bytes, enum byte_order order)
{
    struct cursor cursor = cursor_over(bytes, order);
    if (cursor_u32(&cursor) != TYPE_SAMPLE)
        return false;
    uint16_t misc = cursor_u16(&cursor);
    uint16_t size = cursor_u16(&cursor);
    return (misc & 0x1ff8) == 0 && size > RECORD_HEADER_SIZE && size % WORD == 0;
}

#endif
