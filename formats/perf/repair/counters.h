/* Keeps the samples of each counter group in order.
 *
 * A group's sample weighs what its counters have gained since the one before, and perf takes them
 * in the order of their times. So a single sample that is out of place gives a period near 2^64. */
#ifndef FORMATS_PERF_REPAIR_COUNTERS_H
#define FORMATS_PERF_REPAIR_COUNTERS_H

#include "formats/perf/structure/record.h"
#include "libtrace/base/limits.h"

enum {
    COUNTERS_LOOK_AHEAD = MIB /* how much of what follows a sample helps to judge it */
};

/* As of the last sample that was kept. */
struct counter_state {
    uint64_t value;
    uint64_t gain; /* the last for a group's first counter, and the greatest for the others */
    /* Only for a group's first counter. */
    uint64_t time;
    uint64_t interval;
    uint64_t displaced; /* how many of the next samples have come too early */
};

/* Zeroed at the start of a recording. */
struct counter_order {
    struct map numbers; /* of the states, plus 1 */
    ARRAY(struct counter_state) states;
    uint64_t bytes_judged;
    uint64_t bytes_searched;
    bool failed; /* for lack of memory */
};

enum counter_verdict {
    COUNTERS_GOOD,
    COUNTERS_FELL, /* but the sample can stay: they were reset, or only a member fell */
    COUNTERS_OUT_OF_ORDER,
    COUNTERS_IMPOSSIBLE,
};

void counter_order_release(struct counter_order *order);

/* For a sample with a READ field. `following` is what comes after it in the stream. */
enum counter_verdict counters_judge(struct counter_order *order, const struct perf_layout *layout,
                                    const struct perf_record *record, struct bytes following);

#endif
