/* Which sampling period the next recording should have. */
#ifndef LIBTRACE_REPORTS_PERIOD_ADVICE_H
#define LIBTRACE_REPORTS_PERIOD_ADVICE_H

#include "libtrace/model/tally.h"

enum {
    ADVISED_RATE = 1000 /* samples a second */
};

struct advised_run {
    const struct catalog *catalog;
    const struct tally *tally;
    uint64_t duration; /* nanoseconds; 0 if unknown */
    uint64_t cpu_hz;   /* 0 if unknown */
};

/* The period, at least 1, that would have given ADVISED_RATE for an event with these totals. It is
 * 0 where the recorder leaves no choice, or the run does not tell. */
double period_advice(const struct advised_run *run, const struct event *event, uint64_t samples,
                     uint64_t weight);

#endif
