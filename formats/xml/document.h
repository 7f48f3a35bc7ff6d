/* A small XML document in memory: every whole element, with its attributes and text. */
#ifndef FORMATS_XML_DOCUMENT_H
#define FORMATS_XML_DOCUMENT_H

#include "formats/xml/parser.h"

/* Text is held as numbers in the document's string table. */
struct xml_pair {
    uint32_t name;
    uint32_t value;
};

struct xml_node {
    uint32_t name;
    uint32_t text;
    unsigned depth;
    ARRAY(struct xml_pair) attributes;
};

/* Nodes stand in the order of their start tags. Running out of memory fails the session. */
struct xml_document {
    tbt_session *session;
    ARRAY(struct xml_node) nodes;
    struct strings strings;
};

/* Fills an empty document that has its session. */
TBT_MUST_CHECK tbt_status xml_document_parse(struct xml_document *document, const char *name,
                                             const struct xml_text *text,
                                             const struct xml_dialect *dialect,
                                             struct xml_findings *findings);
void xml_document_release(struct xml_document *document);

/* For a dialect whose context is a document. */
void xml_document_start(void *document, const struct xml_element *element);
void xml_document_end(void *document, unsigned depth, struct bytes text, bool is_whole);

uint32_t xml_document_intern(struct xml_document *document, struct bytes text);
bool xml_node_is(const struct xml_document *document, const struct xml_node *node,
                 const char *name);

/* Adds a last child to `parent`, or with NULL a root. Pointers to nodes last until the next
 * addition. NULL when out of memory. */
struct xml_node *xml_document_add(struct xml_document *document, const struct xml_node *parent,
                                  const char *name);

/* The attribute, or NULL. The second makes it, and takes a NULL node. */
struct xml_pair *xml_node_find(const struct xml_document *document, const struct xml_node *node,
                               const char *name);
void xml_node_set(struct xml_document *document, struct xml_node *node, const char *name,
                  struct bytes value);

/* Appends the elements, laid out as VTune does. */
void xml_document_put(const struct xml_document *document, struct buffer *out);

#endif
