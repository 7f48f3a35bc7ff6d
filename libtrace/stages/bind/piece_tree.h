/* Mapped pieces that do not overlap, in order of address. NULL is the empty tree.
 *
 * Trees share their nodes, so a fork copies nothing, and a change copies only its own path. */
#ifndef LIBTRACE_STAGES_BIND_PIECE_TREE_H
#define LIBTRACE_STAGES_BIND_PIECE_TREE_H

#include "libtrace/model/batch.h"

/* A later mapping may cover part of an earlier one, which is then cut into pieces. This piece has
 * the addresses from `first` to `last`. Once it is covered too, `until` says when that happened. */
struct mapped_piece {
    struct mapping mapping;
    uint64_t first;
    uint64_t last;
    uint64_t until;
    uint64_t generation; /* of the address space that made it */
};

struct piece_node;

/* Another owner of the same pieces. Each releases its own. */
struct piece_node *piece_tree_share(struct piece_node *tree);
void piece_tree_release(struct piece_node *tree);

/* The first piece that ends at or after `address`, or NULL. It lasts until the next change. */
const struct mapped_piece *piece_tree_reaching(const struct piece_node *tree, uint64_t address);

/* Shows each piece to `visit`, in order of address. */
void piece_tree_walk(const struct piece_node *tree,
                     void (*visit)(void *context, const struct mapped_piece *piece), void *context);

/* The first takes a piece that overlaps none, and the second the end of one that is there. Both are
 * false when out of memory. */
bool piece_tree_add(struct piece_node **tree, const struct mapped_piece *piece);
bool piece_tree_remove(struct piece_node **tree, uint64_t last);

#endif
