/* A compilation unit of DWARF: which function, inlined calls and line an address of it has. */
#ifndef LIBTRACE_STAGES_LINES_UNIT_H
#define LIBTRACE_STAGES_LINES_UNIT_H

#include <elfutils/libdw.h>

#include "libtrace/model/catalog.h"
#include "libtrace/stages/lines/range_index.h"
#include "libtrace/stages/symbols/elf_file.h"

/* A function's code, or that of a call which is inlined in it. */
struct code_scope {
    Dwarf_Die entry;
    uint32_t outer; /* scope; 0 for a function */
    uint32_t name;  /* string, once it has been asked for; so is the next */
    uint32_t start_line;
};

/* An entry on the way from the unit's root to the one in hand. */
struct entry_visit {
    Dwarf_Die entry;
    uint32_t scope; /* that it lies in */
};

/* All but the first two members are zero until the unit is read. */
struct debug_unit {
    Dwarf_Die root;
    bool is_skeleton; /* its entries are in a split part */
    bool is_read;
    ARRAY(struct code_scope) scopes; /* from 1; inner ones have higher numbers */
    struct range_index index;
    ARRAY(uint32_t) paths; /* strings, by the unit's numbers for its files; 0 until needed */
    ARRAY(struct entry_visit) visits;
    ARRAY(struct symbol) calls;
};

void unit_release(struct debug_unit *unit);

/* Adds those of the entry's ranges that lie in the code. False when out of memory. */
bool unit_index_entry(Dwarf_Die *entry, const struct elf_layout *layout, uint32_t owner,
                      struct range_index *index);

/* Reads the scopes under `tree`, which is the root or that of its split part. False when out of
 * memory. */
bool unit_read(struct debug_unit *unit, Dwarf_Die *tree, const struct elf_layout *layout);

/* The innermost symbol at a link-time address, or 0 if the unit says nothing of it. The outermost
 * takes its start from `function`, and also its name if that has one. */
uint32_t unit_resolve(struct debug_unit *unit, struct catalog *catalog, uint64_t address,
                      struct symbol function);

#endif
