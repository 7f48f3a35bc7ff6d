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

/* perf-map-agent joins a method and those inlined in it with arrows: "a.B::c->d.E::f". This takes
 * the outermost name off `names`, or all if there is no such arrow. An arrow in an operator, in a
 * signature or between blanks joins nothing. Unless `is_jit`, the names on both sides must be
 * qualified, because PHP and Perl write one method as "Class->method". */
struct bytes line_name_take_outer(struct bytes *names, bool is_jit);

#endif
