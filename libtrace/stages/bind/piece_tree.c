/* A binary trie on the pieces' last addresses. A node is only where they differ in a bit, so no
 * path is longer than 64, whatever the order of the changes. */
#include "libtrace/stages/bind/piece_tree.h"

struct piece_node {
    uint64_t last; /* the highest below it */
    uint64_t bit;  /* in which its two sides differ; 0 for a leaf */
    struct piece_node *sides[2];
    size_t owners;
    struct mapped_piece piece[]; /* a leaf's */
};

struct piece_node *piece_tree_share(struct piece_node *tree)
{
    if (tree)
        tree->owners++;
    return tree;
}

void piece_tree_release(struct piece_node *tree)
{
    if (!tree || --tree->owners)
        return;
    piece_tree_release(tree->sides[0]);
    piece_tree_release(tree->sides[1]);
    free(tree);
}

const struct mapped_piece *piece_tree_reaching(const struct piece_node *tree, uint64_t address)
{
    if (!tree || tree->last < address)
        return NULL;
    while (tree->bit)
        tree = tree->sides[tree->sides[0]->last < address];
    return tree->piece;
}

void piece_tree_walk(const struct piece_node *tree,
                     void (*visit)(void *context, const struct mapped_piece *piece), void *context)
{
    for (; tree && tree->bit; tree = tree->sides[1])
        piece_tree_walk(tree->sides[0], visit, context);
    if (tree)
        visit(context, tree->piece);
}

/* Replaces a shared node, which is no leaf, by a copy that may be changed. */
static bool make_own(struct piece_node **place)
{
    struct piece_node *shared = *place;
    if (shared->owners == 1)
        return true;
    struct piece_node *own = malloc(sizeof *own);
    if (!own)
        return false;
    *own = (struct piece_node){
        shared->last,
        shared->bit,
        {piece_tree_share(shared->sides[0]), piece_tree_share(shared->sides[1])},
        1};
    shared->owners--;
    *place = own;
    return true;
}

static bool attach(struct piece_node **place, struct piece_node *leaf)
{
    struct piece_node *node = *place;
    if (!node) {
        *place = leaf;
        return true;
    }
    uint64_t bit = UINT64_C(1) << (63 - __builtin_clzll((node->last ^ leaf->last) | 1));
    if (bit <= node->bit) {
        if (!make_own(place) || !attach(&(*place)->sides[(leaf->last & node->bit) != 0], leaf))
            return false;
        (*place)->last = MAX((*place)->last, leaf->last);
        return true;
    }
    struct piece_node *joint = malloc(sizeof *joint);
    if (!joint)
        return false;
    bool is_higher = leaf->last > node->last;
    *joint = (struct piece_node){
        MAX(node->last, leaf->last), bit, {is_higher ? node : leaf, is_higher ? leaf : node}, 1};
    *place = joint;
    return true;
}

bool piece_tree_add(struct piece_node **tree, const struct mapped_piece *piece)
{
    struct piece_node *leaf = malloc(sizeof *leaf + sizeof *piece);
    if (!leaf)
        return false;
    *leaf = (struct piece_node){.last = piece->last, .owners = 1};
    leaf->piece[0] = *piece;
    if (attach(tree, leaf))
        return true;
    free(leaf);
    return false;
}

bool piece_tree_remove(struct piece_node **tree, uint64_t last)
{
    if (!*tree || !(*tree)->bit) {
        piece_tree_release(*tree);
        *tree = NULL;
        return true;
    }
    if (!make_own(tree))
        return false;
    struct piece_node *node = *tree;
    bool side = (last & node->bit) != 0;
    if (!piece_tree_remove(&node->sides[side], last))
        return false;
    if (node->sides[0] && node->sides[1]) {
        node->last = node->sides[1]->last;
    } else {
        *tree = node->sides[!side];
        free(node);
    }
    return true;
}
