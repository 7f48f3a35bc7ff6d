/* The rows of `top` by host or by run. A recording may name its host only at its end, so samples
 * are counted by their event's number first. */
#ifndef LIBTRACE_REPORTS_RUN_ROWS_H
#define LIBTRACE_REPORTS_RUN_ROWS_H

#include "libtrace/reports/rows.h"

/* A zeroed one is empty. */
struct run_rows {
    ARRAY(struct row) of_event;
};

/* Both are false when out of memory. */
bool run_rows_add(struct run_rows *runs, uint32_t event, uint64_t samples, uint64_t weight);
bool run_rows_finish(const struct run_rows *runs, tbt_grouping grouping, struct aggregator *stacks);

#endif
