/* Turns a sample record into a row of the model, and back into the same bytes.
 *
 * What the row's columns do not hold goes into its source bytes, which stay empty for the usual
 * sample. doc/tb-format.md gives their layout, since a .tb stores them. */
#ifndef FORMATS_PERF_SAMPLE_H
#define FORMATS_PERF_SAMPLE_H

#include "formats/perf/record.h"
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

/* Zero both before first use. */
struct sample_decoder {
    struct map counters;
    struct map since_gap; /* the counters that have had a sample since the last gap */
    bool has_gap;
};

struct sample_encoder {
    ARRAY(uint64_t) shifts;  /* to add to addresses, by the batch's mapping; may be shorter */
    ARRAY(uint64_t) entries; /* of a call chain */
    struct map counters;
    struct map joined_until; /* by id, the latest time of a counter that joins those of threads */
    bool is_out_of_order;    /* such a counter got an earlier sample, so perf would see it fall */
    uint32_t off_cpu_totals; /* written so far */
};

void sample_decode(struct sample_decoder *decoder, const struct perf_layout *layout,
                   const struct perf_record *record, tbt_batch *batch);
/* Says that samples may have been lost here, whose counts the next ones must not inherit. */
void sample_decoder_skip(struct sample_decoder *decoder);
void sample_decoder_release(struct sample_decoder *decoder);

/* How the samples of one of the catalog's events are written. */
struct sample_route {
    struct perf_attr from; /* zeroed if the event is not from perf */
    const struct perf_event *to;
    const struct perf_layout *layout;    /* which `to` is in */
    const struct sample_route *siblings; /* all routes, by event */
    bool keeps_ids;
    bool keeps_chain;  /* as it was recorded, quirks and all */
    bool has_sleepers; /* its rows are those of off_cpu.h's sleepers */
};

/* False if the source bytes do not fit the route, or the record would be too large. */
bool sample_encode(struct sample_encoder *encoder, const struct sample_route *route,
                   const tbt_batch *batch, const struct sample *sample, struct buffer *out);
/* The call chain that a row's source bytes hold, if they hold one. */
struct bytes sample_verbatim_chain(struct bytes source);

void sample_encoder_release(struct sample_encoder *encoder);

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
