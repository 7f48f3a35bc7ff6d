/* The nodes of V8's call tree, which are the same in a trace and in a .cpuprofile. */
#ifndef LIBTRACE_STAGES_EMBEDDED_V8_NODES_H
#define LIBTRACE_STAGES_EMBEDDED_V8_NODES_H

#include "libtrace/stages/embedded/frame_tree.h"

/* Each sample weighs the nanoseconds since the one before it. */
#define V8_EVENT "v8-cpu"

/* 0 unless the value, plus `first`, is a number from 1 up. */
uint32_t v8_read_position(struct bytes value, int first);

/* Gives a node the function that the object describes. `first` is added to its line and column: a
 * `callFrame` counts them from 0, and the old form, whose nodes have those members, from 1. */
void v8_define_function(struct frame_tree *tree, uint32_t node, struct bytes call, int first);

/* Takes a node's object, which names its parent, or its children, or both. Gives its number, or 0
 * if it has no id or no function. */
uint32_t v8_define_node(struct frame_tree *tree, uint64_t owner, struct bytes text);

#endif
