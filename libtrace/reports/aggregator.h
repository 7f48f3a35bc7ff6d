/* The aggregator of stacks, for reports and for the writers that add up samples. It finds the sites
 * of a batch's frames, and keeps as much of the stacks as its user asks for:
 *
 * - aggregator_place keeps them whole, in one tree, which grows with the number of different
 *   stacks. It needs one of the CALL details.
 * - aggregator_weigh and aggregator_fold keep only a row of sums for each site. The work goes with
 *   the number of a batch's nodes, however many samples share them. They need a ROW detail.
 *
 * Nodes are numbered from 1, node 0 is the zeroed root, and callers come first. */
#ifndef LIBTRACE_REPORTS_AGGREGATOR_H
#define LIBTRACE_REPORTS_AGGREGATOR_H

#include "libtrace/base/map.h"
#include "libtrace/reports/sites.h"

struct call_node {
    uint32_t caller;
    uint32_t site;
};

/* What has been counted for a site. */
struct row {
    uint64_t samples;
    uint64_t self;
    uint64_t total;
    /* For frames: how far the walk of the stacks has been counted in `total`.
     * For tasks: the time of the sample that gave `label`. */
    uint64_t mark;
    uint32_t label;  /* string: a task's name, or the function around an address */
    uint32_t detail; /* a thread's pid, or an address's distance from that function's start */
};

/* A node of the current batch, until it is folded. */
struct weighed_node {
    uint64_t self;
    uint64_t total;
    uint64_t samples; /* that end here */
    uint32_t size;    /* of its subtree, in nodes that have samples */
    uint32_t next;    /* the position in the walk that its next callee gets */
};

struct aggregator {
    struct sites sites; /* its `failed` speaks for the whole aggregator */
    ARRAY(struct call_node) nodes;
    ARRAY(struct row) rows; /* by site */
    /* The nodes are only those of the current batch, and equal ones are not looked for. */
    bool only_lists;

    /* The rest is private. */
    const tbt_batch *batch;
    ARRAY(struct frame_sites) frames;

    struct table node_table;
    ARRAY(struct placed_node) placed;
    struct map placed_again; /* by a node of the batch and a further root: threads share stacks */
    ARRAY(uint32_t) path;
    struct map thread_nodes; /* by name */
    uint32_t thread_name;    /* of the last sample, like the next */
    uint32_t thread_node;

    ARRAY(struct weighed_node) weighed;
    ARRAY(struct weighed_frame) weighed_frames;
    ARRAY(struct walk_step) walk; /* each node before its callees */
    uint64_t walked;              /* nodes in earlier walks */
};

/* Every function here that returns bool is false when out of memory. */
bool aggregator_init(struct aggregator *stacks, struct catalog *catalog, enum site_detail detail);
void aggregator_release(struct aggregator *stacks);

/* Call it before placing a batch's samples, or before weighing those of each of its events. */
bool aggregator_start_batch(struct aggregator *stacks, const tbt_batch *batch);

/* The node of the sample's stack, below one for its thread's name if that is wanted and known.
 * A sample without a stack gets one unknown frame, so that it is seen. */
uint32_t aggregator_place(struct aggregator *stacks, const struct sample *sample,
                          bool below_thread);

/* The node for a call that another aggregator has listed. It touches no site and no catalog. */
uint32_t aggregator_add_call(struct aggregator *stacks, struct call_node call);

static inline void aggregator_weigh(struct aggregator *stacks, const struct sample *sample,
                                    uint64_t weight)
{
    stacks->weighed.items[sample->stack].self += weight;
    stacks->weighed.items[sample->stack].samples += sample->count;
}

/* Adds what has been weighed to the rows of the event, which is a string. */
bool aggregator_fold(struct aggregator *stacks, uint32_t event);

/* After a fold, until the next batch is started: the sites of a frame that a weighed stack has, as
 * a stretch of the requests, from the inside out. */
struct span aggregator_sites_of(const struct aggregator *stacks, uint32_t frame);

/* The row of a site that is no frame's, such as a thread, until the next is made; NULL when out of
 * memory. */
struct row *aggregator_row(struct aggregator *stacks, const struct call_site *site);

/* The site that a sample's self weight goes to if it ends in this frame, for no event. It has a
 * row. 0 when out of memory. */
uint32_t aggregator_own_site(struct aggregator *stacks, const tbt_batch *batch,
                             const struct frame *frame);

#endif
