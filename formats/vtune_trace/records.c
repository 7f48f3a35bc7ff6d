/* Decodes records. They have no length of their own, so none can be found past an unknown one. */
#include "formats/vtune_trace/records.h"

#include "libtrace/base/array.h"

enum vtune_field {
    HAS_ACTIVITY = 0x1,
    HAS_THREAD = 0x2,
    HAS_CPU = 0x4,
    HAS_USER_THREAD = 0x8,
    HAS_TICKS = 0x10,
    HAS_CPU_TIME = 0x200,
    HAS_ADDRESS = 0x400,
    HAS_EXTRA = 0x100000,
    HAS_PAYLOAD = 0x400000,
    HAS_LONG_PAYLOAD = 0x800000,
    HAS_USER_PAYLOAD = 0x1000000,
    IS_RECORD = 0x2000000,

    SAMPLE_FIELDS = HAS_ACTIVITY | HAS_THREAD | HAS_TICKS | HAS_CPU_TIME | HAS_ADDRESS,
    KNOWN_FIELDS = SAMPLE_FIELDS | HAS_CPU | HAS_USER_THREAD | HAS_EXTRA | HAS_PAYLOAD |
                   HAS_LONG_PAYLOAD | HAS_USER_PAYLOAD | IS_RECORD,
    WALL_CLOCK_RECORD = 0x22000020,
};

enum {
    ACTIVITY_SAMPLE = 4
};

/* The size counts itself and the type. */
static void decode_payload(struct cursor *cursor, size_t width, struct vtune_record *record)
{
    uint64_t size = width == sizeof(uint16_t) ? cursor_u16(cursor) : cursor_u32(cursor);
    record->type = cursor_u16(cursor);
    size -= width + sizeof(uint16_t);
    record->payload = cursor_bytes(cursor, MIN(size, cursor_left(cursor)));
    if (record->payload.length < size)
        cursor_fail(cursor);
}

bool vtune_record_decode(struct cursor *cursor, struct vtune_record *record)
{
    *record = (struct vtune_record){.type = PAYLOAD_NONE};
    uint32_t flags = cursor_u32(cursor);
    if (flags == WALL_CLOCK_RECORD) {
        cursor_skip(cursor, 5);
        record->ticks = cursor_u64(cursor);
        record->wall_time = cursor_u64(cursor);
        return !cursor->failed;
    }
    if (!(flags & IS_RECORD) || flags & ~(uint32_t)KNOWN_FIELDS)
        return false;
    uint32_t activity = flags & HAS_ACTIVITY ? cursor_u32(cursor) : 0;
    record->is_sample = activity == ACTIVITY_SAMPLE && (flags & SAMPLE_FIELDS) == SAMPLE_FIELDS;
    record->tid = flags & HAS_THREAD ? cursor_u32(cursor) : 0;
    /* The collector leaves the CPU at 0. */
    cursor_skip(cursor, flags & HAS_CPU ? sizeof(uint32_t) : 0);
    cursor_skip(cursor, flags & HAS_USER_THREAD ? sizeof(uint64_t) : 0);
    record->ticks = flags & HAS_TICKS ? cursor_u64(cursor) : 0;
    record->cpu_time = flags & HAS_CPU_TIME ? cursor_u64(cursor) : 0;
    record->address = flags & HAS_ADDRESS ? cursor_u64(cursor) : 0;
    cursor_skip(cursor, flags & HAS_EXTRA ? sizeof(uint64_t) : 0);
    if (flags & HAS_PAYLOAD)
        decode_payload(cursor, sizeof(uint16_t), record);
    if (flags & HAS_LONG_PAYLOAD)
        decode_payload(cursor, sizeof(uint32_t), record);
    if (flags & HAS_USER_PAYLOAD)
        decode_payload(cursor, sizeof(uint16_t), &(struct vtune_record){0});
    return !cursor->failed;
}

struct records_check vtune_check_records(struct bytes records)
{
    struct records_check check = {.is_consistent = true};
    struct cursor cursor = cursor_over(records, ORDER_LITTLE);
    struct vtune_record last = {0};
    for (struct vtune_record record; vtune_record_decode(&cursor, &record);) {
        check.length = cursor.position;
        if (!record.is_sample)
            continue;
        if (last.is_sample && (record.tid != last.tid || record.cpu_time < last.cpu_time))
            check.is_consistent = false;
        last = record;
    }
    return check;
}
