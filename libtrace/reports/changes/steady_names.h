/* Takes out of a name what a compiler or a runtime makes up anew for each build or process. */
#ifndef LIBTRACE_REPORTS_CHANGES_STEADY_NAMES_H
#define LIBTRACE_REPORTS_CHANGES_STEADY_NAMES_H

#include "libtrace/base/buffer.h"

/* For a module of JIT code, whose name has a pid, the one that stands for all of its kind. For any
 * other, an empty name. */
struct bytes steady_jit_name(struct bytes base_name);

/* Appends the label of all unnamed code in the module with this base name. */
void steady_put_module(struct buffer *out, struct bytes base_name);

void steady_put_function(struct buffer *out, struct bytes name);

#endif
