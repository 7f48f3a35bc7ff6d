/* Names in line formats, escaped so that they can be read back.
 *
 * Other programs escape nothing, and their names may hold text such as \x2d. So only the escapes
 * that line_name_put can make are undone. */
#ifndef LIBTRACE_BASE_LINE_NAME_H
#define LIBTRACE_BASE_LINE_NAME_H

#include "libtrace/base/buffer.h"

/* As escape_line, and also a leading '#', a space at either end, and a backslash that would read as
 * an escape. `special` may hold any of " ;:()". */
void line_name_put(struct buffer *out, struct bytes name, const char *special);

/* The name that the text stands for: the text itself, or the new content of `scratch`. */
struct bytes line_name_read(struct bytes text, struct buffer *scratch);

#endif
