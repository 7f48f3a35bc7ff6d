/* Decodes and encodes headers, and converts between ticks and nanoseconds. */
#include "formats/jfr/structure/header.h"

#define SLOWEST_CLOCK UINT64_C(1000)
#define FASTEST_CLOCK UINT64_C(1000000000000)
#define LARGEST_AMOUNT 9e18

enum {
    LATEST_MINOR = 255,
    /* async-profiler reads the time anew for each chunk. */
    MOST_OVERLAP_NS = 1000000,
    LONGEST_PAUSE_NS = 10000000,
};

bool jfr_header_parse(struct bytes bytes, struct jfr_header *header)
{
    struct cursor cursor = cursor_over(bytes, ORDER_BIG);
    if (!bytes_equal(cursor_bytes(&cursor, JFR_MAGIC.length), JFR_MAGIC))
        return false;
    header->major = cursor_u16(&cursor);
    header->minor = cursor_u16(&cursor);
    header->size = cursor_u64(&cursor);
    header->last_checkpoint = cursor_u64(&cursor);
    header->metadata = cursor_u64(&cursor);
    header->clock.start = cursor_u64(&cursor);
    header->duration = cursor_u64(&cursor);
    header->clock.start_ticks = cursor_u64(&cursor);
    header->clock.frequency = cursor_u64(&cursor);
    header->state = cursor_u8(&cursor);
    cursor_skip(&cursor, 2);
    header->flags = cursor_u8(&cursor);
    return !cursor.failed && (header->major == 1 || header->major == 2) &&
           header->minor <= LATEST_MINOR && header->clock.start <= INT64_MAX &&
           header->clock.frequency >= SLOWEST_CLOCK && header->clock.frequency <= FASTEST_CLOCK;
}

void jfr_header_put(struct buffer *out, const struct jfr_header *header)
{
    enum byte_order order = out->order;
    out->order = ORDER_BIG;
    buffer_put(out, JFR_MAGIC);
    buffer_put_u16(out, header->major);
    buffer_put_u16(out, header->minor);
    const uint64_t numbers[] = {
        header->size,     header->last_checkpoint,   header->metadata,       header->clock.start,
        header->duration, header->clock.start_ticks, header->clock.frequency};
    buffer_put_u64s(out, numbers, COUNT_OF(numbers));
    buffer_put_u8(out, header->state);
    buffer_put_u16(out, 0);
    buffer_put_u8(out, header->flags);
    out->order = order;
}

uint64_t jfr_rescale(uint64_t amount, uint64_t from, uint64_t to)
{
    if (from == to)
        return amount;
    double scaled = (double)(int64_t)amount / ((double)from / (double)to);
    return (uint64_t)(int64_t)MAX(MIN(scaled, LARGEST_AMOUNT), -LARGEST_AMOUNT);
}

uint64_t jfr_ticks_of(const struct jfr_clock *clock, uint64_t time)
{
    return clock->start_ticks +
           jfr_rescale(time - clock->start, JFR_NS_PER_SECOND, clock->frequency);
}

bool jfr_header_follows(const struct jfr_header *header, const struct jfr_header *before)
{
    uint64_t pause = header->clock.start - before->clock.start - before->duration;
    return pause + MOST_OVERLAP_NS <= MOST_OVERLAP_NS + LONGEST_PAUSE_NS;
}
