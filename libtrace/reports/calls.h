/* Counts the direct callers or callees of one function, in a row for each. It works on what an
 * aggregator has just folded, so it keeps no stack. */
#ifndef LIBTRACE_REPORTS_CALLS_H
#define LIBTRACE_REPORTS_CALLS_H

#include "libtrace/reports/rows.h"

/* Set the first two, and zero the rest. */
struct calls {
    const char *function;
    bool of_callers;
    ARRAY(struct row) rows; /* by site; `mark` is the last stack that had the call */

    /* The rest is private. */
    ARRAY(bool) is_function; /* by site */
    struct map totals;       /* of the function, by event */
    ARRAY(bool) reaches;     /* by node of the batch: the function is in its stack */
    uint64_t stacks_seen;
};

void calls_release(struct calls *calls);

/* Follows each aggregator_fold. False when out of memory. */
bool calls_add(struct calls *calls, const struct aggregator *stacks, uint32_t event);

/* Reports the "function" with its own sums. Where the event has none of that name, it fails, and
 * says which there are. */
TBT_MUST_CHECK tbt_status calls_report_function(const struct calls *calls,
                                                const struct aggregator *stacks,
                                                struct row_choice choice, const tbt_reader *reader,
                                                tbt_report *report);

#endif
