/* Where the names in a mapping come from. A zeroed origin gives none. */
#ifndef LIBTRACE_STAGES_SYMBOLS_ORIGIN_H
#define LIBTRACE_STAGES_SYMBOLS_ORIGIN_H

#include "libtrace/stages/symbols/elf_file.h"
#include "libtrace/stages/symbols/symbol_table.h"

struct origin {
    struct symbol_table own;
    struct symbol_table *table; /* `own`, or one that is shared; NULL if nothing was found */
    bool is_stripped;           /* the table has only what the binary exports */

    /* A kernel's table counts in a frame's address plus `shift`. Others count in a frame's offset,
     * which goes through the layout if there is one. */
    bool is_by_address;
    uint64_t shift;
    struct elf_layout layout;
};

#endif
