/* Names the stubs through which a binary calls into others, which have no symbols of their own. */
#ifndef LIBTRACE_STAGES_SYMBOLS_PLT_H
#define LIBTRACE_STAGES_SYMBOLS_PLT_H

#include "libtrace/stages/symbols/elf_file.h"
#include "libtrace/stages/symbols/symbol_table.h"

/* Adds NAME@plt for each. The table holds the file's own functions, and need not be sorted. */
void plt_add_stubs(const struct elf_file *file, struct symbol_table *table);

#endif
