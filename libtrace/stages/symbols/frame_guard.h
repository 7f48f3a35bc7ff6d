/* Keeps call frame instructions from libdw that would make it take gigabytes. It sizes a frame by
 * the highest register that they name, and copies that for each state that they remember. */
#ifndef LIBTRACE_STAGES_SYMBOLS_FRAME_GUARD_H
#define LIBTRACE_STAGES_SYMBOLS_FRAME_GUARD_H

#include "libtrace/stages/symbols/elf_file.h"

/* It points into the Elf that it was made from. A zeroed one allows nothing. */
struct frame_guard {
    GElf_Ehdr header;
    enum byte_order order;
    Elf_Data entries;
    uint64_t entries_address;
    bool is_for_exceptions;
    struct bytes table; /* of .eh_frame_hdr: pairs of a function and its entry */
    uint64_t table_base;
    bool allows_all; /* the verdict where there is no table */
};

/* `elf` is the handle of `file` that libdw got. These are for .eh_frame and for .debug_frame. */
struct frame_guard frame_guard_of_exceptions(const struct elf_file *file, Elf *elf);
struct frame_guard frame_guard_of_debug(const struct elf_file *file, Elf *elf,
                                        struct elf_section section);

/* Whether libdw may be asked for the frame at this link-time address. */
bool frame_guard_allows(struct frame_guard *guard, uint64_t address);

#endif
