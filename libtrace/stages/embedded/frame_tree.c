/* Numbering the nodes, and adding their stacks to a batch. */
#include "libtrace/stages/embedded/frame_tree.h"

#include "libtrace/base/hash.h"
#include "libtrace/base/json.h"
#include "libtrace/model/label.h"

void frame_tree_release(struct frame_tree *tree)
{
    ARRAY_RELEASE(&tree->nodes);
    ARRAY_RELEASE(&tree->path);
    map_release(&tree->numbers);
    buffer_release(&tree->text);
}

void frame_tree_begin(struct frame_tree *tree, tbt_batch *out)
{
    tree->out = out;
    tree->batches++;
}

uint32_t frame_tree_find(struct frame_tree *tree, uint64_t owner, struct bytes id)
{
    if (!id.length)
        return 0;
    struct map_entry *entry = map_entry(&tree->numbers, owner, hash_bytes(0, json_unquoted(id)));
    if (entry && !entry->value && ARRAY_PUSH(&tree->nodes, (struct tree_node){0}))
        entry->value = tree->nodes.count;
    tree->out->failed |= !entry || !entry->value;
    return entry ? (uint32_t)entry->value : 0;
}

static uint32_t add_call(struct frame_tree *tree, uint32_t caller, struct tree_node node,
                         uint32_t line)
{
    struct catalog *catalog = tree->out->session->catalog;
    struct frame frame = {.symbol = node.symbol, .form = FRAME_NAME};
    if (!node.is_defined) {
        tree->has_met_unknown = true;
        frame.symbol = catalog_intern_symbol(
            catalog,
            (struct symbol){.start = ABSENT, .name = catalog_intern_text(catalog, UNKNOWN_LABEL)});
    } else if (!node.symbol) {
        return caller;
    } else if (line) {
        struct symbol at_line = *catalog_symbol(catalog, node.symbol);
        at_line.line = line;
        at_line.column = 0;
        frame.symbol = catalog_intern_symbol(catalog, at_line);
    }
    if (node.module)
        frame.mapping = batch_add_mapping(tree->out, &(struct mapping){.module = node.module});
    return batch_add_node(tree->out, caller, batch_add_frame(tree->out, &frame));
}

/* A node counts as placed from when the climb passes it, so callers in a circle end the climb. */
static uint32_t place_callers(struct frame_tree *tree, uint32_t number)
{
    for (; number && frame_tree_node(tree, number)->in_batch != tree->batches &&
           tree->path.count < LIMIT_STACK_DEPTH - 1;
         number = frame_tree_node(tree, number)->caller) {
        frame_tree_node(tree, number)->in_batch = tree->batches;
        frame_tree_node(tree, number)->placed = 0;
        tree->out->failed |= !ARRAY_PUSH(&tree->path, number);
    }
    bool is_placed = number && frame_tree_node(tree, number)->in_batch == tree->batches;
    uint32_t placed = is_placed ? frame_tree_node(tree, number)->placed : 0;
    while (tree->path.count) {
        struct tree_node *node = frame_tree_node(tree, tree->path.items[--tree->path.count]);
        placed = node->placed = add_call(tree, placed, *node, 0);
    }
    return placed;
}

uint32_t frame_tree_place(struct frame_tree *tree, uint32_t node, uint32_t line)
{
    if (!node)
        return 0;
    struct tree_node innermost = *frame_tree_node(tree, node);
    return add_call(tree, place_callers(tree, innermost.caller), innermost, line);
}

uint32_t frame_tree_text(struct frame_tree *tree, struct bytes string)
{
    if (!json_is_string(string))
        return 0;
    tree->text.length = 0;
    json_put_text(&tree->text, string);
    tree->out->failed |= tree->text.failed;
    tree->text.length = MIN(tree->text.length, (size_t)LIMIT_NAME_LENGTH);
    return catalog_intern(tree->out->session->catalog, buffer_bytes(&tree->text));
}
