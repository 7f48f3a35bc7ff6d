/* The rows of `top` by host or by run. A recording may name its host only at its end, so samples
 * are counted by their event's number first. */
#ifndef LIBTRACE_REPORTS_RUN_ROWS_H
#define LIBTRACE_REPORTS_RUN_ROWS_H

#include "libtrace/reports/rows.h"

/* A zeroed one is empty. */
struct run_rows {
    ARRAY(struct row) of_event;
};

/* The row of the run or of its host, for an event's name or 0; NULL when out of memory. */
struct row *run_row(struct aggregator *stacks, tbt_grouping grouping, uint32_t run, uint32_t event);

/* Both are false when out of memory. */
bool run_rows_add(struct run_rows *runs, uint32_t event, uint64_t samples, uint64_t weight);
bool run_rows_finish(const struct run_rows *runs, tbt_grouping grouping, struct aggregator *stacks);

#endif
