/* How a sample record corresponds to a row of the model, so that it can be written again exactly.
 *
 * What the row's columns do not hold goes into its source bytes, which stay empty for the usual
 * sample. doc/tb-format.md gives their layout, since a .tb stores them. */
#ifndef FORMATS_PERF_STRUCTURE_SAMPLE_H
#define FORMATS_PERF_STRUCTURE_SAMPLE_H

#include "formats/perf/structure/record.h"
#include "libtrace/model/batch.h"

/* What the first source byte says. */
enum sample_quirk {
    QUIRK_MISC = 1 << 0,           /* `misc` is not just the innermost frame's mode */
    QUIRK_VERBATIM_CHAIN = 1 << 1, /* the call chain cannot be made from the stack */
    QUIRK_EMPTY_CHAIN = 1 << 2,
    QUIRK_SKID = 1 << 3,        /* the chain starts at another address than the ip */
    QUIRK_USER_MARKER = 1 << 4, /* it ends in a marker that no address follows */
    QUIRK_AFTER_CPU = 1 << 5,   /* the reserved word is not 0 */
};

/* The fields that have no column. */
#define OPAQUE_FIELDS                                                                \
    (~(uint64_t)(SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_PERIOD | \
                 SAMPLE_CALLCHAIN))

/* The fields after the stack memory. */
#define TAIL_FIELDS (~(uint64_t)((SAMPLE_WEIGHT - 1) | SAMPLE_IDENTIFIER))

/* One value of a READ field. */
struct read_value {
    size_t position; /* in the field */
    uint64_t value;
    uint64_t id;
};

/* False past the last. */
bool read_value_at(const struct perf_attr *attr, struct bytes read, enum byte_order order,
                   size_t index, struct read_value *value);

/* Counters run on from sample to sample, and the model holds their differences. This gives the
 * entry whose value is the counter's last; NULL when out of memory. */
struct map_entry *running_counter(struct map *counters, const struct perf_attr *attr, uint64_t id,
                                  uint32_t tid);

/* The cookie of a row's deferred chain, or of a record that gives user frames; false if it has
 * none. */
bool deferred_cookie_of_row(const tbt_batch *batch, const struct sample *row, uint64_t *cookie);
bool deferred_cookie_of_record(struct bytes whole, enum byte_order order, uint64_t *cookie);

/* The marker that stands before a call chain's addresses of this mode. */
static inline uint64_t context_of_mode(enum frame_mode mode)
{
    static const uint64_t contexts[MODE_COUNT] = {
        [MODE_UNKNOWN] = CONTEXT_USER,
        [MODE_KERNEL] = CONTEXT_KERNEL,
        [MODE_USER] = CONTEXT_USER,
        [MODE_HYPERVISOR] = CONTEXT_HYPERVISOR,
        [MODE_GUEST_KERNEL] = CONTEXT_GUEST_KERNEL,
        [MODE_GUEST_USER] = CONTEXT_GUEST_USER,
    };
    return contexts[mode];
}

#endif
