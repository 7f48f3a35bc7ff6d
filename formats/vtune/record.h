/* A sample record of a .tb6. The file has no checksums, so its fixed bits stand in for them. */
#ifndef FORMATS_VTUNE_RECORD_H
#define FORMATS_VTUNE_RECORD_H

#include "libtrace/base/cursor.h"

enum {
    TB6_RECORD_SIZE = 48, /* the least: precise events add fields */
    TB6_LARGEST_RECORD = 1024,
    TB6_EVENT_IDS = 256,
};

struct tb6_record {
    uint64_t address;
    uint64_t tsc;
    uint32_t pid; /* or, with `is_indexed`, a place in the table of processes */
    uint32_t tid;
    uint16_t cpu;
    uint8_t event;
    bool is_kernel;
    bool is_indexed;
    bool is_usual; /* it has every trait of the records that have been seen in real files */
};

/* False if the bytes cannot start a record. */
static inline bool tb6_record_decode(struct bytes bytes, struct tb6_record *record)
{
    const uint32_t is_64_bit = 1U << 29;
    const uint32_t has_raw_pid = 1U << 30;
    const uint32_t event_bits = 0xffU << 20;

    struct cursor cursor = cursor_over(bytes, ORDER_LITTLE);
    uint32_t descriptor = cursor_u32(&cursor);
    uint32_t system = cursor_u32(&cursor);
    record->address = cursor_u64(&cursor);
    uint64_t processor_flags = cursor_u64(&cursor);
    uint16_t segment = cursor_u16(&cursor);
    record->cpu = cursor_u16(&cursor);
    record->tid = cursor_u32(&cursor);
    record->pid = cursor_u32(&cursor);
    uint32_t bits = cursor_u32(&cursor);
    record->tsc = cursor_u64(&cursor);

    if (!(bits & is_64_bit)) {
        processor_flags = record->address >> 32;
        record->address &= UINT32_MAX;
    }
    record->event = (uint8_t)(bits >> 20);
    record->is_kernel = (segment & 3) == 0;
    record->is_indexed = !(bits & has_raw_pid);
    record->is_usual = bits & is_64_bit && bits & has_raw_pid &&
                       (segment == 0x10 || segment == 0x33 || segment == 0x23);
    return !cursor.failed && !(bits & ~(is_64_bit | has_raw_pid | event_bits)) &&
           descriptor == record->event && system == 0 && processor_flags & 2 && segment != 0 &&
           segment < 0x100 && record->cpu < 0x1000 && record->tsc != 0;
}

/* The stricter test, for bytes of which nothing says that a record starts there. */
static inline bool tb6_record_stands_out(struct bytes bytes)
{
    const size_t top_of_bits = 39;
    struct tb6_record record;
    return bytes.length >= TB6_RECORD_SIZE && (bytes.data[top_of_bits] & 0xf0) == 0x60 &&
           tb6_record_decode(bytes, &record) && record.is_usual;
}

#endif
