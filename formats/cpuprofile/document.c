/* The pass over a .cpuprofile. All that it takes is also copied to the pieces. */
#include "formats/cpuprofile/document.h"

#include <stdio.h>

#include "formats/cpuprofile/cpuprofile.h"
#include "libtrace/base/words.h"
#include "libtrace/stages/embedded/v8_nodes.h"

enum {
    PIECE_SIZE = 64 * KIB
};

enum v8_key {
    V8_KEY_TREE = 1 << 0,
    V8_KEY_SAMPLES = 1 << 1,
    V8_KEY_TIMES = 1 << 2,
};

static void note_flaw(struct v8_document *document, const char *flaw)
{
    if (document->flaw || document->stream.fault)
        return;
    document->flaw = flaw;
    document->flaw_offset = document->stream.input->offset;
}

static void put_piece(struct v8_document *document, enum cpuprofile_piece kind, struct bytes text)
{
    value_spool_put(&document->pieces, kind);
    value_spool_put_text(&document->pieces, text);
}

static void flush_text(struct v8_document *document)
{
    for (struct bytes rest = buffer_bytes(&document->text); rest.length;
         rest = bytes_after(rest, PIECE_SIZE))
        put_piece(document, CPUPROFILE_TEXT, bytes_head(rest, PIECE_SIZE));
    document->text.length = 0;
}

/* The text is flushed only before a value, so its last byte tells whether a comma is due. */
static void copy_separator(struct v8_document *document)
{
    struct bytes text = buffer_bytes(&document->text);
    if (!bytes_end_with(text, "{") && !bytes_end_with(text, "["))
        buffer_put_u8(&document->text, ',');
}

static struct bytes take_value(struct v8_document *document)
{
    struct bytes value = json_stream_value(&document->stream);
    if (document->text.length >= PIECE_SIZE / 2)
        flush_text(document);
    json_put_compact(&document->text, value);
    return value;
}

/* Unless the value is such a container, it is taken. */
static bool enter(struct v8_document *document, char opener)
{
    if (json_stream_peek(&document->stream) != opener) {
        take_value(document);
        return false;
    }
    buffer_put_u8(&document->text, (uint8_t)opener);
    return json_stream_enter(&document->stream, opener);
}

static bool next_element(struct v8_document *document)
{
    bool has_next = json_stream_next_element(&document->stream);
    if (has_next)
        copy_separator(document);
    else
        buffer_put_u8(&document->text, ']');
    return has_next;
}

static void put_key(struct buffer *out, struct bytes key)
{
    buffer_put_u8(out, '"');
    buffer_put(out, key);
    buffer_put_text(out, "\":");
}

static bool next_member(struct v8_document *document, struct bytes *key)
{
    if (!json_stream_next_member(&document->stream, key)) {
        buffer_put_u8(&document->text, '}');
        return false;
    }
    copy_separator(document);
    put_key(&document->text, *key);
    document->has_long_key |= key->length == JSON_STREAM_KEY_SIZE;
    return true;
}

static void note_hits(struct v8_document *document, uint32_t node, struct bytes text)
{
    if (ARRAY_EXTEND_TO(&document->hits, (size_t)node + 1))
        document->hits.items[node] = v8_read_position(json_member(text, "hitCount"), 0);
    else
        document->tree.out->failed = true;
}

static void take_nodes(struct v8_document *document)
{
    document->has_nodes = enter(document, '[');
    while (document->has_nodes && next_element(document)) {
        struct bytes text = take_value(document);
        uint32_t node = v8_define_node(&document->tree, V8_NODES_BY_ID, text);
        if (node)
            note_hits(document, node, text);
        else
            note_flaw(document, "a node has no id or no function");
    }
}

static void open_node(struct v8_document *document)
{
    if (document->open.count == LIMIT_STACK_DEPTH) {
        document->stream.fault = JSON_DEEP;
        return;
    }
    if (!enter(document, '{')) {
        note_flaw(document, "a node is no object");
        return;
    }
    char place[sizeof "18446744073709551615"];
    (void)snprintf(place, sizeof place, "%zu", document->tree.nodes.count);
    uint32_t node = frame_tree_find(&document->tree, V8_NODES_BY_PLACE, bytes_of_text(place));
    if (node && document->open.count)
        frame_tree_node(&document->tree, node)->caller = ARRAY_LAST(&document->open)->node;
    if (!node ||
        !ARRAY_PUSH(&document->open, (struct open_v8_node){node, document->members.length, false}))
        document->tree.out->failed = true;
    buffer_put_u8(&document->members, '{');
}

/* After a cut, a node is defined by the members that it has so far. */
static void close_node(struct v8_document *document)
{
    struct frame_tree *tree = &document->tree;
    struct open_v8_node open = document->open.items[--document->open.count];
    buffer_put_u8(&document->members, '}');
    struct bytes text = bytes_after(buffer_bytes(&document->members), open.members);
    struct bytes call = json_member(text, "callFrame");
    if (call.length || json_member(text, "functionName").length)
        v8_define_function(tree, open.node, call.length ? call : text, call.length > 0);
    else
        note_flaw(document, "a node has no function");
    uint32_t named = frame_tree_find(tree, V8_NODES_BY_ID, json_member(text, "id"));
    if (named)
        *frame_tree_node(tree, named) = *frame_tree_node(tree, open.node);
    note_hits(document, named ? named : open.node, text);
    document->members.length = MIN(document->members.length, open.members);
}

static void take_node_member(struct v8_document *document, struct bytes key)
{
    static const char *const wanted[] = {"id",  "hitCount",   "callFrame",   "functionName",
                                         "url", "lineNumber", "columnNumber"};
    struct bytes value = take_value(document);
    for (size_t i = 0; i < COUNT_OF(wanted) && value.length; i++) {
        if (!words_equal(key, wanted[i]))
            continue;
        if (!bytes_end_with(buffer_bytes(&document->members), "{"))
            buffer_put_u8(&document->members, ',');
        put_key(&document->members, key);
        buffer_put(&document->members, value);
    }
}

static void take_tree(struct v8_document *document)
{
    open_node(document);
    document->is_old = document->has_nodes = document->open.count > 0;
    while (document->open.count) {
        struct open_v8_node *open = ARRAY_LAST(&document->open);
        struct bytes key;
        if (open->is_in_children) {
            open->is_in_children = next_element(document);
            if (open->is_in_children)
                open_node(document);
        } else if (!next_member(document, &key)) {
            close_node(document);
        } else if (words_equal(key, "children")) {
            open->is_in_children = enter(document, '[');
        } else {
            take_node_member(document, key);
        }
    }
}

/* Gives whether it was a list. */
static bool take_list(struct v8_document *document, enum cpuprofile_piece kind,
                      struct value_spool *list)
{
    if (!enter(document, '['))
        return false;
    flush_text(document);
    put_piece(document, kind, bytes_of(NULL, 0));
    buffer_put_u8(&document->text, ']');
    while (json_stream_next_element(&document->stream)) {
        struct bytes value = json_stream_value(&document->stream);
        if (value.length)
            value_spool_put_text(list, value);
    }
    return true;
}

static bool is_first(struct v8_document *document, enum v8_key key)
{
    bool is_new = !(document->met_keys & key);
    document->met_keys |= key;
    if (!is_new && key != V8_KEY_TIMES)
        note_flaw(document, "the nodes or the samples come a second time, and are passed over");
    return is_new;
}

static void keep_value(struct v8_document *document, struct buffer *kept)
{
    kept->length = 0;
    buffer_put(kept, take_value(document));
    document->tree.out->failed |= kept->failed;
}

static void take_member(struct v8_document *document, struct bytes key)
{
    bool is_tree = words_equal(key, "head");
    bool is_timestamps = words_equal(key, "timestamps");
    if ((is_tree || words_equal(key, "nodes")) && is_first(document, V8_KEY_TREE)) {
        (is_tree ? take_tree : take_nodes)(document);
        document->has_all_nodes = !document->stream.fault;
    } else if (words_equal(key, "samples") && is_first(document, V8_KEY_SAMPLES)) {
        take_list(document, CPUPROFILE_SAMPLES, &document->samples);
        document->has_all_samples = !document->stream.fault;
    } else if ((is_timestamps || words_equal(key, "timeDeltas")) &&
               is_first(document, V8_KEY_TIMES)) {
        document->has_timestamps = is_timestamps;
        document->has_times = take_list(document, CPUPROFILE_TIMES, &document->times);
    } else if (words_equal(key, "startTime")) {
        keep_value(document, &document->start_time);
    } else if (words_equal(key, "endTime")) {
        keep_value(document, &document->end_time);
    } else if (words_equal(key, CPUPROFILE_OWN_KEY)) {
        keep_value(document, &document->own_key);
    } else if (enter(document, '[')) {
        while (next_element(document))
            take_value(document);
    }
}

void v8_document_read(struct v8_document *document)
{
    if (json_stream_peek(&document->stream) != '{' || !enter(document, '{'))
        return;
    for (struct bytes key; next_member(document, &key);)
        take_member(document, key);
    json_stream_end(&document->stream);
    flush_text(document);
    document->tree.out->failed |= document->text.failed || document->members.failed;
}

void v8_document_release(struct v8_document *document)
{
    frame_tree_release(&document->tree);
    ARRAY_RELEASE(&document->hits);
    ARRAY_RELEASE(&document->open);
    value_spool_release(&document->samples);
    value_spool_release(&document->times);
    value_spool_release(&document->pieces);
    buffer_release(&document->start_time);
    buffer_release(&document->end_time);
    buffer_release(&document->own_key);
    buffer_release(&document->text);
    buffer_release(&document->members);
}
