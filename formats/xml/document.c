/* Building, changing and writing a document. */
#include "formats/xml/document.h"

#include "libtrace/base/escape.h"

void xml_document_release(struct xml_document *document)
{
    ARRAY_EACH(node, &document->nodes)
        ARRAY_RELEASE(&node->attributes);
    ARRAY_RELEASE(&document->nodes);
    strings_release(&document->strings);
}

uint32_t xml_document_intern(struct xml_document *document, struct bytes text)
{
    uint32_t string = strings_intern(&document->strings, text);
    if (document->strings.failed)
        session_out_of_memory(document->session);
    return string;
}

bool xml_node_is(const struct xml_document *document, const struct xml_node *node, const char *name)
{
    return strcmp(strings_text(&document->strings, node->name), name) == 0;
}

static struct xml_node *insert(struct xml_document *document, size_t index, unsigned depth,
                               const char *name)
{
    struct xml_node node = {xml_document_intern(document, bytes_of_text(name)), .depth = depth};
    if (!ARRAY_RESERVE(&document->nodes, 1)) {
        session_out_of_memory(document->session);
        return NULL;
    }
    struct xml_node *place = &document->nodes.items[index];
    memmove(place + 1, place, (document->nodes.count++ - index) * sizeof node);
    *place = node;
    return place;
}

struct xml_node *xml_document_add(struct xml_document *document, const struct xml_node *parent,
                                  const char *name)
{
    if (!parent)
        return insert(document, 0, 0, name);
    size_t index = (size_t)(parent - document->nodes.items) + 1;
    while (index < document->nodes.count && document->nodes.items[index].depth > parent->depth)
        index++;
    return insert(document, index, parent->depth + 1, name);
}

struct xml_pair *xml_node_find(const struct xml_document *document, const struct xml_node *node,
                               const char *name)
{
    ARRAY_EACH(pair, &node->attributes) {
        if (strcmp(strings_text(&document->strings, pair->name), name) == 0)
            return pair;
    }
    return NULL;
}

void xml_node_set(struct xml_document *document, struct xml_node *node, const char *name,
                  struct bytes value)
{
    if (!node)
        return;
    struct xml_pair pair = {xml_document_intern(document, bytes_of_text(name)),
                            xml_document_intern(document, value)};
    struct xml_pair *known = xml_node_find(document, node, name);
    if (known)
        *known = pair;
    else if (!ARRAY_PUSH(&node->attributes, pair))
        session_out_of_memory(document->session);
}

/* The last node of this depth, if nothing shallower follows it. */
static struct xml_node *latest_at(const struct xml_document *document, unsigned depth)
{
    size_t index = document->nodes.count;
    while (index && document->nodes.items[index - 1].depth > depth)
        index--;
    struct xml_node *node = index ? &document->nodes.items[index - 1] : NULL;
    return node && node->depth == depth ? node : NULL;
}

void xml_document_start(void *document, const struct xml_element *element)
{
    struct xml_document *built = document;
    const struct xml_node *open = element->is_assumed ? latest_at(built, element->depth) : NULL;
    if (open && xml_node_is(built, open, element->name))
        return;
    struct xml_node *node = insert(built, built->nodes.count, element->depth, element->name);
    for (const char *const *pair = element->attributes; *pair; pair += 2)
        xml_node_set(built, node, pair[0], bytes_of_text(pair[1]));
}

void xml_document_end(void *document, unsigned depth, struct bytes text, bool is_whole)
{
    struct xml_document *built = document;
    struct xml_node *node = ARRAY_LAST(&built->nodes);
    if (node->depth != depth)
        return;
    if (is_whole) {
        /* White space alone, if it has a line break, is layout. */
        bool is_layout =
            text.length && !xml_trim(text).length && memchr(text.data, '\n', text.length);
        node->text = is_layout ? 0 : xml_document_intern(built, text);
    } else if (depth > 0) {
        ARRAY_RELEASE(&node->attributes);
        built->nodes.count--;
    }
}

tbt_status xml_document_parse(struct xml_document *document, const char *name,
                              const struct xml_text *text, const struct xml_dialect *dialect,
                              struct xml_findings *findings)
{
    TRY(xml_parse(document->session, name, text, dialect, document, findings));
    if (document->nodes.count == 0)
        xml_document_add(document, NULL, dialect->root);
    return session_check(document->session);
}

static void put_start(const struct xml_document *document, const struct xml_node *node,
                      struct buffer *out)
{
    const struct strings *strings = &document->strings;
    buffer_printf(out, "%*s<%s", (int)node->depth, "", strings_text(strings, node->name));
    ARRAY_EACH(pair, &node->attributes) {
        buffer_printf(out, " %s=\"", strings_text(strings, pair->name));
        escape_xml(out, strings_bytes(strings, pair->value));
        buffer_put_u8(out, '"');
    }
}

/* Puts a node with all below it, and gives the index after them. */
static size_t put_tree(const struct xml_document *document, size_t index, struct buffer *out)
{
    const struct xml_node *node = &document->nodes.items[index];
    const char *name = strings_text(&document->strings, node->name);
    put_start(document, node, out);
    size_t first = ++index;
    while (index < document->nodes.count && document->nodes.items[index].depth > node->depth) {
        buffer_put_text(out, index == first ? ">\n" : "");
        index = put_tree(document, index, out);
    }
    if (index > first) {
        buffer_printf(out, "%*s</%s>\n", (int)node->depth, "", name);
    } else if (node->text) {
        buffer_put_u8(out, '>');
        escape_xml(out, strings_bytes(&document->strings, node->text));
        buffer_printf(out, "</%s>\n", name);
    } else {
        buffer_put_text(out, "/>\n");
    }
    return index;
}

void xml_document_put(const struct xml_document *document, struct buffer *out)
{
    if (document->nodes.count)
        put_tree(document, 0, out);
}
