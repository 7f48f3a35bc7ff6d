/* The call trees that a trace's samples refer to by id. A node may be named before it is defined,
 * and one that never is, as after a loss, is an unknown frame without a caller.
 *
 * Nodes are numbered from 1. A zeroed tree is empty. Running out of memory marks `out`. */
#ifndef LIBTRACE_STAGES_EMBEDDED_FRAME_TREE_H
#define LIBTRACE_STAGES_EMBEDDED_FRAME_TREE_H

#include "libtrace/model/batch.h"

struct tree_node {
    uint32_t caller;
    uint32_t symbol; /* 0 for a root that is no function, and is left out of stacks */
    uint32_t module;
    bool is_defined;

    /* The rest is private. */
    uint32_t placed;   /* the node of a batch that stands for it */
    uint64_t in_batch; /* which batch that is */
};

struct frame_tree {
    tbt_batch *out;
    bool has_met_unknown;

    /* The rest is private. */
    ARRAY(struct tree_node) nodes;
    struct map numbers;
    ARRAY(uint32_t) path;
    uint64_t batches;
    struct buffer text;
};

void frame_tree_release(struct frame_tree *tree);

/* Sets the batch that stacks are added to. */
void frame_tree_begin(struct frame_tree *tree, tbt_batch *out);

/* The node that has this JSON value as its id, among those of `owner`; 0 for an empty value. */
uint32_t frame_tree_find(struct frame_tree *tree, uint64_t owner, struct bytes id);

/* It lasts until the next node is found. `node` must not be 0. */
static inline struct tree_node *frame_tree_node(const struct frame_tree *tree, uint32_t node)
{
    return &tree->nodes.items[node - 1];
}

/* The node's stack in the batch. Unless `line` is 0, the innermost frame is at that line. */
uint32_t frame_tree_place(struct frame_tree *tree, uint32_t node, uint32_t line);

/* The catalog's number for the text of a JSON string; 0 if it is empty or another value. */
uint32_t frame_tree_text(struct frame_tree *tree, struct bytes string);

#endif
