/* Reads a binary's functions into a symbol table. */
#ifndef LIBTRACE_STAGES_SYMBOLS_ELF_SYMBOLS_H
#define LIBTRACE_STAGES_SYMBOLS_ELF_SYMBOLS_H

#include "libtrace/stages/symbols/locate.h"
#include "libtrace/stages/symbols/symbol_table.h"

/* The table is sorted, and counts in link-time addresses; for a kernel module, which has none, from
 * the start of its .text. */
void elf_symbols_load(const struct binary *binary, struct symbol_table *table);

#endif
