/* The tree of all stacks and what each weighs. Another thread adds batch after batch to it. */
#ifndef LIBTRACE_REPORTS_STACK_SUMS_H
#define LIBTRACE_REPORTS_STACK_SUMS_H

#include "libtrace/base/workers.h"
#include "libtrace/reports/aggregator.h"
#include "libtrace/reports/event_sums.h"

struct stack_sum {
    uint32_t node;
    uint32_t event; /* a place in the event sums */
    struct amount amount;
};

struct share_list {
    ARRAY(struct stack_sum) of;
};

/* Zero it before stack_sums_start. Read `tree` and `sums` only after stack_sums_settle. */
struct stack_sums {
    struct aggregator tree; /* only its nodes */
    ARRAY(struct stack_sum) sums;

    /* The rest is private. */
    struct table sum_table;
    struct workers *workers;
    ARRAY(struct call_node) calls;
    struct share_list shares;
    ARRAY(uint32_t) nodes; /* of the tree, by call */
};

/* Each is false when out of memory. */
bool stack_sums_start(struct stack_sums *stacks, unsigned threads);
bool stack_sums_settle(struct stack_sums *stacks);

/* Adds the calls that `lister` has listed, and takes away the shares, whose nodes are those. */
bool stack_sums_add(struct stack_sums *stacks, struct aggregator *lister,
                    struct share_list *shares);

void stack_sums_release(struct stack_sums *stacks);

#endif
