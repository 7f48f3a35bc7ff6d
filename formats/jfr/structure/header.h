/* The header of a chunk, and the clock that it gives. */
#ifndef FORMATS_JFR_STRUCTURE_HEADER_H
#define FORMATS_JFR_STRUCTURE_HEADER_H

#include "libtrace/base/buffer.h"

#define JFR_MAGIC bytes_of("FLR", 4)

enum {
    JFR_HEADER_SIZE = 68,
    JFR_COMPRESSED_INTEGERS = 1,
    JFR_NS_PER_SECOND = 1000000000,
};

struct jfr_clock {
    uint64_t start; /* nanoseconds since 1970 */
    uint64_t start_ticks;
    uint64_t frequency; /* ticks a second */
};

struct jfr_header {
    uint16_t major;
    uint16_t minor;
    uint64_t size;
    uint64_t last_checkpoint; /* offsets in the chunk */
    uint64_t metadata;
    struct jfr_clock clock;
    uint64_t duration;
    uint8_t state; /* 0 once the chunk is finished */
    uint8_t flags;
};

/* False unless the bytes start with a header whose version and clock make sense. */
bool jfr_header_parse(struct bytes bytes, struct jfr_header *header);
void jfr_header_put(struct buffer *out, const struct jfr_header *header);

/* A signed number of things of which there are `from` in a second, where there are `to`. */
uint64_t jfr_rescale(uint64_t amount, uint64_t from, uint64_t to);

static inline uint64_t jfr_time_of(const struct jfr_clock *clock, uint64_t ticks)
{
    uint64_t since = ticks - clock->start_ticks;
    if (clock->frequency != JFR_NS_PER_SECOND)
        since = jfr_rescale(since, clock->frequency, JFR_NS_PER_SECOND);
    return clock->start + since > INT64_MAX ? 0 : clock->start + since;
}

uint64_t jfr_ticks_of(const struct jfr_clock *clock, uint64_t time);

/* Whether a chunk starts where the other ends, as those of one recording do. */
bool jfr_header_follows(const struct jfr_header *header, const struct jfr_header *before);

#endif
