/* The one way in which XML is parsed: libxml2's SAX interface, kept from all but the elements.
 *
 * libxml2 is shown the text from the root element on, and never a DOCTYPE. So no entity can be
 * declared, and nothing is expanded, opened or fetched. Names are taken as they stand, since VTune
 * uses prefixes that it does not declare. After damage, parsing starts again at the next entry. */
#ifndef FORMATS_XML_PARSER_H
#define FORMATS_XML_PARSER_H

#include "formats/xml/text.h"

struct xml_element {
    const char *name;
    const char *const *attributes; /* a name, its value, and so on up to NULL */
    unsigned depth;                /* 0 for the root */
    bool is_assumed;               /* it is not in the text, but encloses what follows damage */
};

/* An element at which parsing can start again, and the start tags that must enclose it. */
struct xml_foothold {
    const char *name; /* NULL: any */
    const char *ancestors;
};

/* A handler that fails records that in the session, which ends the parse. */
struct xml_dialect {
    const char *root;
    const struct xml_foothold *footholds; /* up to one without ancestors */
    void (*start)(void *context, const struct xml_element *element);
    /* `text` is what followed the last tag. Each `start` gets its `end`, whole or not. */
    void (*end)(void *context, unsigned depth, struct bytes text, bool is_whole);
};

struct xml_damage {
    struct record loss;
    char cause[160];
};

struct xml_findings {
    ARRAY(struct xml_damage) damage;
    uint64_t id; /* a hash of the elements, the same however the file was saved */
};

/* Release `damage` either way. */
TBT_MUST_CHECK tbt_status xml_parse(tbt_session *session, const char *name,
                                    const struct xml_text *text, const struct xml_dialect *dialect,
                                    void *context, struct xml_findings *findings);

/* The value, or no bytes. */
struct bytes xml_attribute(const struct xml_element *element, const char *name);

#endif
