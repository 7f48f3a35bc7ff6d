/* Symbols that come as text: the kernel's list, and the map that a JIT compiler writes. */
#ifndef LIBTRACE_STAGES_SYMBOLS_LISTING_H
#define LIBTRACE_STAGES_SYMBOLS_LISTING_H

#include "libtrace/stages/symbols/symbol_table.h"

/* Appends a file of at most LIMIT_DOCUMENT_SIZE, whatever size it claims, and closes it.
 * False, with the cause in errno, if it cannot be read or the descriptor is -1. */
bool listing_read(int descriptor, struct buffer *out);

/* Each makes a sorted table of the text that the table holds. A malformed line is passed over. */
void listing_parse_kallsyms(struct symbol_table *table);
void listing_parse_jit_map(struct symbol_table *table);

/* For a function from kallsyms: its kernel module's name in brackets, or "". */
const char *listing_module_of(const struct symbol_table *table, const struct function *function);

#endif
