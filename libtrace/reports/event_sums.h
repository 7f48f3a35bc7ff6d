/* The events of a stream as the user knows them, by name, with their totals. Zeroed is empty. */
#ifndef LIBTRACE_REPORTS_EVENT_SUMS_H
#define LIBTRACE_REPORTS_EVENT_SUMS_H

#include "libtrace/model/weighing.h"
#include "libtrace/model/weight.h"
#include "libtrace/pipeline/writer.h"

struct amount {
    uint64_t samples; /* as recorded, before any thinning; 0 for a member of a counter group */
    uint64_t weight;
};

struct event_sum {
    uint32_t name; /* string */
    uint32_t unit; /* string */
    uint64_t period;
    struct notation notation;
    struct amount total;
    bool is_of_spans;
    uint64_t first_weight; /* of one kept sample */
    bool is_uneven;        /* the kept samples differ in weight */
    uint64_t kept;         /* the samples that thinning has left */
    double carry;          /* the fraction of a sample that is still to be counted */
};

struct event_sums {
    ARRAY(struct event_sum) of;
    ARRAY(uint32_t) places; /* by event in the catalog: 1 + its place in `of` */
    struct map names;       /* likewise by name */
    bool counts_kept;       /* set it for amounts that count a kept sample as one */
};

/* What a sample counts for one event. */
struct share {
    uint32_t event; /* a place in the sums */
    struct amount amount;
};

static inline void amount_add(struct amount *sum, struct amount more)
{
    sum->samples += more.samples;
    sum->weight += more.weight;
}

void event_sums_release(struct event_sums *sums);

/* Counts and gives a sample's own share (0) or one of its counters' (from 1). False when out of
 * memory. */
bool event_sums_add(struct event_sums *sums, const tbt_batch *batch, const struct sample *sample,
                    uint32_t number, struct share *share);

/* The place of a timeline's spans, or else of the event with the most samples; 0 if there is no
 * event at all. */
uint32_t event_sums_busiest(const struct event_sums *sums);

/* The same for a writer that holds only one, when it finishes. If there are others, this warns, and
 * takes their samples out of the writer's count. */
uint32_t event_sums_choose(const struct event_sums *sums, tbt_writer *writer);

#endif
