/* What a frame is called in every report and writer. */
#ifndef LIBTRACE_MODEL_LABEL_H
#define LIBTRACE_MODEL_LABEL_H

#include "libtrace/model/batch.h"

#define KERNEL_MODULE "[kernel.kallsyms]"
#define UNKNOWN_LABEL "[unknown]"

/* The module's full path as users know it: the kernel's has no symbol name after it. */
struct bytes module_path(const struct catalog *catalog, uint32_t module);
struct bytes module_base_name(const struct catalog *catalog, uint32_t module);

/* Appends, unescaped, the innermost function's name; else module+0xoffset; else the module in
 * brackets; else UNKNOWN_LABEL. */
void frame_put_label(const tbt_batch *batch, const struct frame *frame, struct buffer *out);

#endif
