/* Ranks and words the rows of `top`. */
#ifndef LIBTRACE_REPORTS_ROWS_H
#define LIBTRACE_REPORTS_ROWS_H

#include <tbtrace/pipeline.h>

#include "libtrace/reports/aggregator.h"

/* Lists the event's heaviest rows, or with a `limit` of 0 all of them, and gives how many it has.
 * No site can be looked up afterwards, since the memory of their table goes to the ranking. */
size_t rows_report(struct aggregator *stacks, tbt_grouping grouping, uint32_t event, size_t limit,
                   tbt_report *list);

#endif
