/* What the writers share that add up the samples of each stack, and write when they have seen all.
 * Such a writer starts with this struct, and its `write` is summing_writer_write. */
#ifndef LIBTRACE_REPORTS_SUMMING_WRITER_H
#define LIBTRACE_REPORTS_SUMMING_WRITER_H

#include "libtrace/reports/aggregator.h"
#include "libtrace/reports/event_sums.h"
#include "libtrace/reports/stack_sums.h"

/* A node as one event sees it. */
struct outline_row {
    uint32_t site;
    uint32_t depth; /* 0 for an outermost frame */
    struct amount self;
    struct amount total;
};

struct summing_writer {
    tbt_writer base;
    struct aggregator tree; /* it finds the sites, and lists each batch's calls */
    struct event_sums events;
    struct share_list shares; /* of the current batch */
    struct stack_sums stacks;
    uint32_t run; /* of the first sample */
    struct time_range time;
    ARRAY(struct outline_row) outline;
};

/* Unless the detail is CALL_ADDRESS, each stack stands below a node for its thread's name. */
TBT_MUST_CHECK tbt_status summing_writer_start(tbt_writer *base, enum site_detail detail);
TBT_MUST_CHECK tbt_status summing_writer_write(tbt_writer *base, const tbt_batch *batch);
void summing_writer_release(tbt_writer *base);

/* Fills the outline with every node: a caller before its callees, and those in order of label. */
TBT_MUST_CHECK tbt_status summing_writer_outline(struct summing_writer *writer, uint32_t event);

#endif
