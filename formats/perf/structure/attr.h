/* The attr: how one event was set up, and so how its records are laid out. */
#ifndef FORMATS_PERF_STRUCTURE_ATTR_H
#define FORMATS_PERF_STRUCTURE_ATTR_H

#include "formats/perf/structure/abi.h"
#include "libtrace/base/buffer.h"

enum {
    SMALLEST_ATTR = 64,
    COMPATIBLE_ATTR = 128, /* the largest that perf 6.1 reads */
    LARGEST_ATTR = 4096,
};

struct perf_attr {
    struct bytes raw; /* borrowed; supplies the fields that are not named below */
    uint32_t type;
    uint32_t size; /* which need not be raw's */
    uint64_t config;
    uint64_t period; /* or frequency */
    uint64_t sample_type;
    uint64_t read_format;
    uint64_t flags;
    uint64_t branch_type;
    uint64_t user_registers;
    uint32_t user_stack_size;
    uint64_t interrupt_registers;
};

/* False if the bytes cannot be an attr. */
bool attr_decode(struct bytes raw, enum byte_order order, struct perf_attr *attr);

/* Appends attr->size bytes. */
void attr_encode(const struct perf_attr *attr, struct buffer *out);

/* Whether perf 6.1 would refuse it; the second makes it acceptable. */
bool attr_is_too_new(const struct perf_attr *attr);
void attr_make_compatible(struct perf_attr *attr);

/* The upper half of the config of a raw event, where that stands for another recorder's event whose
 * weights are nanoseconds. No processor has such a counter. */
#define FOREIGN_TIME_CONFIG (UINT64_C(0x74626e73) << 32)

static inline bool attr_is_foreign_time(const struct perf_attr *attr)
{
    return attr->type == EVENT_TYPE_RAW && attr->config >> 32 == FOREIGN_TIME_CONFIG >> 32;
}

bool attr_is_clock(const struct perf_attr *attr);

/* The one period of all its samples, or 0. The kernel gives its clocks one even for a frequency. */
uint64_t attr_period(const struct perf_attr *attr);

/* Appends the name that perf would give the event, for a file that names none. */
void attr_put_name(const struct perf_attr *attr, struct buffer *out);

/* The size of the trailer on the kernel's other records. */
static inline size_t attr_trailer_size(const struct perf_attr *attr)
{
    uint64_t fields = attr->flags & ATTR_SAMPLE_ID_ALL ? attr->sample_type & SAMPLE_TRAILER : 0;
    return WORD * (size_t)__builtin_popcountll(fields);
}

/* How many bytes before the end of such a record its id begins; 0 if it has none. */
size_t attr_trailer_id_distance(const struct perf_attr *attr);

/* Whether the records of two events can be told apart: their ids must be at the same places. */
bool attrs_can_mix(const struct perf_attr *one, const struct perf_attr *other);

static inline bool attr_is_bpf_output(const struct perf_attr *attr)
{
    return attr->type == EVENT_TYPE_SOFTWARE && attr->config == SOFTWARE_BPF_OUTPUT;
}

/* Whether its counters run on for each thread by itself, which perf 6.1 does not know. */
static inline bool attr_counts_by_thread(const struct perf_attr *attr)
{
    return attr->flags & ATTR_INHERIT && attr->sample_type & SAMPLE_READ;
}

static inline bool attr_has_snapshots(const struct perf_attr *attr)
{
    return (attr->sample_type & SAMPLE_SNAPSHOT) == SAMPLE_SNAPSHOT;
}

#endif
