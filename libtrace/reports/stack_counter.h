/* Counts a batch's stacks into rows of functions, modules or addresses.
 * The work goes with the number of nodes, however many samples share them. */
#ifndef LIBTRACE_REPORTS_STACK_COUNTER_H
#define LIBTRACE_REPORTS_STACK_COUNTER_H

#include "libtrace/reports/rows.h"

struct counted_node {
    uint64_t self;
    uint64_t total;
    uint64_t samples; /* that end here */
    uint32_t size;    /* of its subtree, in nodes that have samples */
    uint32_t next;    /* the position in the walk that its next callee gets */
};

struct counted_frame {
    uint64_t self;
    uint64_t samples;
    bool is_used;
    uint32_t row;         /* the index of the first request's */
    struct span requests; /* several for inlined calls, innermost first */
};

/* A node, at its place in the walk. */
struct visit {
    uint64_t total;
    uint32_t size;
    uint32_t frame;
};

/* Set `rows` and `grouping`, and zero the rest. */
struct stack_counter {
    struct rows *rows;
    tbt_grouping grouping;
    const tbt_batch *batch;
    uint32_t event; /* string */
    ARRAY(struct counted_node) nodes;
    ARRAY(struct counted_frame) frames;
    ARRAY(struct row_request) requests;
    ARRAY(struct visit) walk;     /* each node before its callees */
    uint64_t walked;              /* nodes in earlier walks */
    ARRAY(uint32_t) module_paths; /* strings, by module; 0 until needed */
};

void stack_counter_release(struct stack_counter *counter);

/* Begin, add each sample of one event, and end. Those that return bool are false when out of
 * memory. */
bool stack_counter_begin(struct stack_counter *counter, const tbt_batch *batch, uint32_t event);
bool stack_counter_end(struct stack_counter *counter);

static inline void stack_counter_add(struct stack_counter *counter, const struct sample *sample,
                                     uint64_t weight)
{
    counter->nodes.items[sample->stack].self += weight;
    counter->nodes.items[sample->stack].samples += sample->count;
}

#endif
