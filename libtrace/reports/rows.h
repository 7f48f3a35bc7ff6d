/* Ranks and words the rows of `top`. */
#ifndef LIBTRACE_REPORTS_ROWS_H
#define LIBTRACE_REPORTS_ROWS_H

#include <tbtrace/pipeline.h>

#include "libtrace/model/weight.h"
#include "libtrace/reports/aggregator.h"

struct row_choice {
    tbt_grouping grouping;
    uint32_t event; /* string */
    struct notation notation;
    size_t limit; /* 0 for all */
    bool by_total;
    /* Or NULL. By site: sums to show in place of the rows, of which only those with a mark count.
     */
    const struct row *calls;
};

/* Reports the event's heaviest "rows" and their "row_count"; for a signed event also "magnitude",
 * the sum of all rows without their signs. No site can be looked up afterwards. Running out of
 * memory marks the catalog. */
void rows_report(struct aggregator *stacks, struct row_choice choice, tbt_report *report);

/* Appends what the row of a site is called. */
void rows_put_name(const struct aggregator *stacks, uint32_t site, tbt_grouping grouping,
                   struct buffer *name);

#endif
