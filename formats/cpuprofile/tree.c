/* From a batch's stacks to V8's nodes. */
#include "formats/cpuprofile/tree.h"

#include <inttypes.h>

#include "libtrace/base/escape.h"
#include "libtrace/base/words.h"
#include "libtrace/model/label.h"

void v8_call_tree_release(struct v8_call_tree *tree)
{
    ARRAY_RELEASE(&tree->calls);
    ARRAY_RELEASE(&tree->placed);
    ARRAY_RELEASE(&tree->path);
    ARRAY_RELEASE(&tree->inlined);
    map_release(&tree->numbers);
    map_release(&tree->scripts);
    buffer_release(&tree->label);
}

bool v8_call_tree_begin(struct v8_call_tree *tree, size_t batch_nodes)
{
    tree->placed.count = 0;
    return ARRAY_EXTEND_TO(&tree->calls, 1) && ARRAY_EXTEND_TO(&tree->placed, batch_nodes);
}

static uint32_t add_call(struct v8_call_tree *tree, uint32_t caller, uint32_t function)
{
    struct map_entry *entry = map_entry(&tree->numbers, caller, function);
    if (entry && !entry->value &&
        ARRAY_PUSH(&tree->calls, (struct v8_call){.caller = caller, .function = function}))
        entry->value = tree->calls.count - 1;
    tree->failed |= !entry || !entry->value;
    return entry ? (uint32_t)entry->value : 0;
}

/* A module's code without a name is one function, as in the other viewers' formats. */
static uint32_t find_function(struct v8_call_tree *tree, const tbt_batch *batch,
                              const struct frame *frame, uint32_t number)
{
    struct catalog *catalog = batch->session->catalog;
    struct symbol symbol = *catalog_symbol(catalog, number);
    struct symbol function = {
        .start = ABSENT, .name = symbol.name, .file = symbol.file, .line = symbol.start_line};
    function.column = symbol.line == symbol.start_line ? symbol.column : 0;
    if (!function.name) {
        tree->label.length = 0;
        frame_put_label(batch, &(struct frame){.mapping = frame->mapping, .form = FRAME_NAME},
                        &tree->label);
        function.name = catalog_intern(catalog, buffer_bytes(&tree->label));
    }
    if (!function.file)
        function.file = catalog_intern(catalog, module_path(catalog, frame_module(batch, frame)));
    return catalog_intern_symbol(catalog, function);
}

static uint32_t add_frame(struct v8_call_tree *tree, const tbt_batch *batch, uint32_t caller,
                          const struct frame *frame)
{
    uint32_t symbol = frame->symbol;
    do {
        tree->failed |= !ARRAY_PUSH(&tree->inlined, symbol);
        symbol = catalog_symbol(batch->session->catalog, symbol)->outer;
    } while (symbol);
    while (tree->inlined.count) {
        symbol = tree->inlined.items[--tree->inlined.count];
        caller = add_call(tree, caller, find_function(tree, batch, frame, symbol));
    }
    tree->failed |= tree->label.failed;
    return caller;
}

uint32_t v8_call_tree_place(struct v8_call_tree *tree, const tbt_batch *batch, uint32_t stack)
{
    if (!stack)
        return add_frame(tree, batch, 0, batch_frame_of(batch, 0));
    for (; stack && !tree->placed.items[stack]; stack = batch_caller_of(batch, stack))
        tree->failed |= !ARRAY_PUSH(&tree->path, stack);
    uint32_t call = tree->placed.items[stack];
    while (tree->path.count) {
        stack = tree->path.items[--tree->path.count];
        call = tree->placed.items[stack] =
            add_frame(tree, batch, call, batch_frame_of(batch, stack));
    }
    return call;
}

/* DevTools tells functions apart by their script's id, and not by its address. */
static void put_function(struct v8_call_tree *tree, const struct catalog *catalog, uint32_t number,
                         struct buffer *out)
{
    const struct symbol *function = catalog_symbol(catalog, number);
    struct bytes name = number ? catalog_bytes(catalog, function->name) : bytes_of_text("(root)");
    struct map_entry *script = function->file ? map_entry(&tree->scripts, function->file, 0) : NULL;
    out->failed |= function->file && !script;
    buffer_put_text(out, "{\"functionName\":");
    escape_json(out, words_equal(name, "(anonymous)") ? bytes_of(NULL, 0) : name);
    buffer_printf(out, ",\"scriptId\":\"%td\",\"url\":",
                  script ? script - tree->scripts.entries.items + 1 : 0);
    escape_json(out, catalog_bytes(catalog, function->file));
    buffer_printf(out, ",\"lineNumber\":%" PRId64 ",\"columnNumber\":%" PRId64 "}",
                  (int64_t)function->line - 1, (int64_t)function->column - 1);
}

tbt_status v8_call_tree_write(struct v8_call_tree *tree, struct output *output)
{
    struct v8_call *calls = tree->calls.items;
    struct buffer *out = &output->pending;
    for (uint32_t i = (uint32_t)tree->calls.count - 1; i > 0; i--) {
        if (!calls[i].is_used)
            continue;
        calls[calls[i].caller].is_used = true;
        calls[i].next_sibling = calls[calls[i].caller].first_child;
        calls[calls[i].caller].first_child = i;
    }
    for (uint32_t i = 0; i < tree->calls.count; i++) {
        if (i && !calls[i].is_used)
            continue;
        buffer_printf(out, "%c{\"id\":%" PRIu32 ",\"callFrame\":", i ? ',' : '[', i + 1);
        put_function(tree, output->session->catalog, calls[i].function, out);
        buffer_printf(out, ",\"hitCount\":%" PRIu64 ",\"children\":[", calls[i].hits);
        for (uint32_t child = calls[i].first_child; child; child = calls[child].next_sibling) {
            buffer_put_text(out, child == calls[i].first_child ? "" : ",");
            buffer_put_decimal(out, child + 1);
        }
        buffer_put_text(out, "]}");
        TRY(output_drain(output));
    }
    buffer_put_u8(out, ']');
    return TBT_OK;
}
