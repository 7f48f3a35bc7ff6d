/* The DWARF of one module, with the files that it is spread over. */
#ifndef LIBTRACE_STAGES_LINES_DEBUG_INFO_H
#define LIBTRACE_STAGES_LINES_DEBUG_INFO_H

#include "libtrace/stages/symbols/locate.h"

struct debug_info;

struct offset_list {
    ARRAY(uint64_t) of;
};

/* Whether the frame is a place in a program or library, of whose source nothing is known. */
static inline bool frame_lacks_source(const tbt_batch *batch, const struct frame *frame)
{
    const struct symbol *symbol = catalog_symbol(batch->session->catalog, frame->symbol);
    const struct mapping *mapping = &batch->mappings.items[frame->mapping];
    return !symbol->file && !symbol->line && !(symbol->flags & SYMBOL_FROM_DWARF) &&
           mapping->module && !(mapping->flags & (MAPPING_KERNEL | MAPPING_DATA)) &&
           frame_offset(batch, frame) != ABSENT;
}

/* Whether the mapping's module has any, which is not read for that. */
bool debug_info_exists(struct locator *locator, const struct mapping *mapping);

/* Opens its files. NULL if the module has none, or if the session has failed. */
struct debug_info *debug_info_find(struct locator *locator, const struct mapping *mapping);
void debug_info_free(struct debug_info *info);

/* Whether it is compressed. This one may be called while another thread prepares it. */
bool debug_info_is_packed(const struct debug_info *info);

/* The first takes over a list of offsets that will be resolved. The second reads what those need,
 * as far as it can without the session, so another thread may call it. Neither is required. */
void debug_info_expect(struct debug_info *info, struct offset_list *offsets);
void debug_info_prepare(struct debug_info *info);

/* Makes it ready for the calls below. False if it cannot be used, or if the session has failed. */
bool debug_info_load(struct debug_info *info);

/* Roughly how much memory it takes. */
uint64_t debug_info_size(const struct debug_info *info);

/* The innermost symbol at an offset, as frame_offset counts; 0 if the DWARF does not cover it.
 * `known` is the symbol that the frame has had so far, or 0. */
uint32_t debug_info_resolve(struct debug_info *info, uint64_t offset, uint32_t known);

#endif
