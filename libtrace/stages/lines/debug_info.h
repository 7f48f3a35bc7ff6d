/* The DWARF of one module, with the files that it is spread over. */
#ifndef LIBTRACE_STAGES_LINES_DEBUG_INFO_H
#define LIBTRACE_STAGES_LINES_DEBUG_INFO_H

#include "libtrace/stages/symbols/locate.h"

struct debug_info;

/* Whether the mapping's module has any, which is not read for that. */
bool debug_info_exists(struct locator *locator, const struct mapping *mapping);

/* NULL if the module has none that can be used, or if the session has failed. */
struct debug_info *debug_info_open(struct locator *locator, const struct mapping *mapping);
void debug_info_free(struct debug_info *info);

/* Roughly how much memory it takes. */
uint64_t debug_info_size(const struct debug_info *info);

/* The innermost symbol at an offset, as frame_offset counts; 0 if the DWARF does not cover it.
 * `known` is the symbol that the frame has had so far, or 0. */
uint32_t debug_info_resolve(struct debug_info *info, uint64_t offset, uint32_t known);

#endif
