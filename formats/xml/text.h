/* From a file as people save it to the UTF-8 of its root element. */
#ifndef FORMATS_XML_TEXT_H
#define FORMATS_XML_TEXT_H

#include "libtrace/pipeline/format.h"

struct xml_text {
    struct bytes content; /* without the padding */
    size_t padding;       /* NUL bytes at the end of the file */
    size_t file_size;
    struct buffer recoded; /* holds the content, unless that is the file's own bytes */
};

/* Reads all of the input, which must outlive the text. Release `recoded` either way. */
TBT_MUST_CHECK tbt_status xml_text_read(struct input *input, struct xml_text *text);

/* Without the white space around it, line ends included. */
struct bytes xml_trim(struct bytes text);

/* The number that the text is, in base 10 or 16 and white space aside; else `fallback`. */
uint64_t xml_number(struct bytes text, unsigned base, uint64_t fallback);

/* Where the root element starts, past any title, declaration, comment or DOCTYPE; else SIZE_MAX. */
size_t xml_find_root(struct bytes text);

/* Whether `text` starts with a tag of this name. With NULL, any name will do. */
bool xml_starts_tag(struct bytes text, const char *name);

/* How a dialect shows in the head of a file. */
struct xml_signs {
    const char *root;
    const char *witness; /* what must follow a root that other dialects share; may be NULL */
    const char *entry;   /* what starts many of its lines, and few of any other file's */
};

enum bid xml_bid(struct bytes head, const struct xml_signs *signs);

#endif
