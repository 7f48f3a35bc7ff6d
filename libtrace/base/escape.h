/* Writes a name from an input so that it stays text in the output's syntax.
 * All of these give valid UTF-8: a byte that is not becomes the four characters \xNN. */
#ifndef LIBTRACE_BASE_ESCAPE_H
#define LIBTRACE_BASE_ESCAPE_H

#include "libtrace/base/buffer.h"

/* The length of the valid UTF-8 character that `text` starts with, or 0. */
size_t utf8_character_length(struct bytes text);

/* For line formats: control characters, and any of `special`, become \xNN too. */
void escape_line(struct buffer *out, struct bytes text, const char *special);

/* A JSON string, with its quotes. */
void escape_json(struct buffer *out, struct bytes text);

/* XML text or a quoted attribute's value. Controls that XML forbids become \xNN. */
void escape_xml(struct buffer *out, struct bytes text);

#endif
