/* One tree for the stacks of a whole stream, in which equal calls of different batches, processes
 * and runs meet. It grows with the number of different stacks, not of samples.
 *
 * Sites, nodes and mappings are numbered from 1, entry 0 is zeroed, and callers come first. */
#ifndef LIBTRACE_REPORTS_CALL_TREE_H
#define LIBTRACE_REPORTS_CALL_TREE_H

#include "libtrace/base/map.h"
#include "libtrace/model/batch.h"

/* What tells two sites apart. In the first two, an inlined call is a node of its own. */
enum call_detail {
    CALL_LABEL,
    CALL_FUNCTION, /* also the module, source file and mode */
    CALL_ADDRESS,  /* everything but the process */
};

/* What the detail leaves out is 0. */
struct call_site {
    uint64_t address;
    uint32_t mapping; /* in the tree */
    uint32_t symbol;
    uint32_t label; /* string */
    uint32_t module;
    uint32_t file; /* string */
    uint16_t is_kernel;
    uint16_t is_thread;
};

struct call_node {
    uint32_t caller;
    uint32_t site;
};

/* Where a node of the current batch is in the tree, below some root. */
struct placed_node {
    uint32_t root;
    uint32_t node;
};

struct call_tree {
    struct catalog *catalog;
    enum call_detail detail;
    ARRAY(struct call_site) sites;
    ARRAY(struct call_node) nodes;
    /* One for each stretch of a module, wherever it first lay. That of frames which are offsets
     * starts at 0 and has the length ABSENT. */
    ARRAY(struct mapping) mappings;
    bool failed; /* out of memory */

    /* The rest is private. */
    struct table site_table;
    ARRAY(uint32_t) label_sites; /* by string; CALL_LABEL uses this instead of site_table */
    struct table node_table;
    struct map mapping_numbers;
    ARRAY(uint32_t) frame_sites;
    ARRAY(struct placed_node) placed;
    ARRAY(uint32_t) path;
    ARRAY(uint32_t) inlined;
    uint32_t thread_name;
    uint32_t thread_node;
    struct buffer label;
};

/* Both are false when out of memory. Start each batch before adding its stacks. */
bool call_tree_init(struct call_tree *tree, struct catalog *catalog, enum call_detail detail);
bool call_tree_start_batch(struct call_tree *tree, const tbt_batch *batch);
void call_tree_release(struct call_tree *tree);

/* The node of the sample's stack, below one for its thread's name if that is wanted and known.
 * A sample without a stack gets one unknown frame, so that it is seen. */
uint32_t call_tree_add(struct call_tree *tree, const tbt_batch *batch, const struct sample *sample,
                       bool below_thread);

#endif
