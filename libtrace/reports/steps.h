/* A run's weight in steps of time, and its wording as the report of `timeline`.
 * Times count from the run's first sample. */
#ifndef LIBTRACE_REPORTS_STEPS_H
#define LIBTRACE_REPORTS_STEPS_H

#include "libtrace/model/weight.h"

struct time_step {
    uint64_t samples;
    uint64_t weight;
    uint64_t losses;       /* places that reach into it */
    uint64_t lost_samples; /* of those that start in it, as far as they were counted */
    uint64_t top_weight;   /* without its sign */
    uint32_t top;          /* string */
};

struct time_steps {
    uint32_t event; /* string */
    uint32_t unit;  /* string */
    struct notation notation;
    bool is_coarse;

    uint64_t start;
    uint64_t end;
    uint64_t step;
    uint64_t shortfall; /* by how much the first step is shorter */
    ARRAY(struct time_step) of;

    uint64_t detail_step;
    ARRAY(uint64_t) detail; /* weights; may be empty */

    struct time_step peak;
    uint64_t peak_start;
    uint64_t peak_end; /* 0 if there is no peak */
    double peak_ratio;

    struct time_step untimed; /* the samples and losses that are in no step */
};

void steps_release(struct time_steps *steps);

/* The shortest round length, such as 200 ms or 5 minutes, of which `most` cover `length`. */
uint64_t steps_round_length(uint64_t length, uint64_t most);

void steps_report(const struct time_steps *steps, struct catalog *catalog, tbt_report *report);

#endif
