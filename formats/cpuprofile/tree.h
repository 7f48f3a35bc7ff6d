/* The call tree of a .cpuprofile that is built anew. Unlike the aggregator, it tells functions
 * apart by where they start, since many in one script have no name.
 *
 * Node 0 is the root, and callers come first. A zeroed tree is empty. */
#ifndef FORMATS_CPUPROFILE_TREE_H
#define FORMATS_CPUPROFILE_TREE_H

#include "libtrace/io/output.h"
#include "libtrace/model/batch.h"

struct v8_call {
    uint64_t hits; /* the caller counts these, and sets the next */
    bool is_used;
    uint32_t caller;
    uint32_t function; /* symbol */
    uint32_t first_child;
    uint32_t next_sibling;
};

struct v8_call_tree {
    ARRAY(struct v8_call) calls;
    bool failed;

    /* The rest is private. */
    struct map numbers;
    struct map scripts;
    ARRAY(uint32_t) placed; /* by the batch's node; 0 until it is needed */
    ARRAY(uint32_t) path;
    ARRAY(uint32_t) inlined;
    struct buffer label;
};

void v8_call_tree_release(struct v8_call_tree *tree);

/* Call it before placing a batch's stacks, and at least once. False when out of memory. */
bool v8_call_tree_begin(struct v8_call_tree *tree, size_t batch_nodes);

uint32_t v8_call_tree_place(struct v8_call_tree *tree, const tbt_batch *batch, uint32_t stack);

/* Writes the list of the nodes that are used, and of their callers. An id is a number plus 1. */
TBT_MUST_CHECK tbt_status v8_call_tree_write(struct v8_call_tree *tree, struct output *output);

#endif
