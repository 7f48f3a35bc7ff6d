/* From the JSON of V8's nodes to those of a frame tree. */
#include "libtrace/stages/embedded/v8_nodes.h"

#include "libtrace/base/json.h"
#include "libtrace/base/words.h"

uint32_t v8_read_position(struct bytes value, int first)
{
    int64_t number;
    if (json_fixed(value, 0, &number) == JSON_NO_NUMBER || number < 0 || number >= INT32_MAX)
        return 0;
    return (uint32_t)(number + first);
}

void v8_define_function(struct frame_tree *tree, uint32_t node, struct bytes call, int first)
{
    struct catalog *catalog = tree->out->session->catalog;
    struct bytes name = json_member(call, "functionName");
    struct symbol function = {.start = ABSENT, .name = frame_tree_text(tree, name)};
    function.name = function.name ? function.name : catalog_intern_text(catalog, "(anonymous)");
    function.file = frame_tree_text(tree, json_member(call, "url"));
    function.line = function.start_line = v8_read_position(json_member(call, "lineNumber"), first);
    function.column = v8_read_position(json_member(call, "columnNumber"), first);
    struct tree_node *defined = frame_tree_node(tree, node);
    defined->is_defined = true;
    defined->symbol =
        words_equal(name, "\"(root)\"") ? 0 : catalog_intern_symbol(catalog, function);
    defined->module =
        function.file ? catalog_intern_module(catalog, (struct module){.path = function.file}) : 0;
}

uint32_t v8_define_node(struct frame_tree *tree, uint64_t owner, struct bytes text)
{
    uint32_t node = frame_tree_find(tree, owner, json_member(text, "id"));
    uint32_t parent = frame_tree_find(tree, owner, json_member(text, "parent"));
    struct bytes call = json_member(text, "callFrame");
    if (!node || (!call.length && !json_member(text, "functionName").length))
        return 0;
    v8_define_function(tree, node, call.length ? call : text, call.length > 0);
    if (parent)
        frame_tree_node(tree, node)->caller = parent;
    struct json children = json_over(json_member(text, "children"));
    for (struct bytes id; json_next_element(&children, &id);) {
        uint32_t child = frame_tree_find(tree, owner, id);
        if (child && !frame_tree_node(tree, child)->caller)
            frame_tree_node(tree, child)->caller = node;
    }
    return node;
}
