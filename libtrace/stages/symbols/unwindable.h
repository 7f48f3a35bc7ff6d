/* A binary, opened for its call frame information. */
#ifndef LIBTRACE_STAGES_SYMBOLS_UNWINDABLE_H
#define LIBTRACE_STAGES_SYMBOLS_UNWINDABLE_H

#include <elfutils/libdw.h>

#include "libtrace/stages/symbols/frame_guard.h"
#include "libtrace/stages/symbols/locate.h"

enum {
    STUB_SECTIONS = 3
};

struct unwindable {
    struct elf_file code;
    Dwarf_CFI *exception_frames; /* .eh_frame */
    Elf *exception_elf;          /* only where no section has that name */
    struct frame_guard exception_guard;
    Elf *debug_elf;
    Dwarf *debug; /* only where there is a .debug_frame */
    Dwarf_CFI *debug_frames;
    struct frame_guard debug_guard;
    struct elf_layout layout;
    uint16_t elf_machine;
    GElf_Shdr stubs[STUB_SECTIONS];
};

/* Takes over the files. Failures are left in errno, and in that of libdw or libelf. */
struct unwindable unwindable_make(struct binary *files);
void unwindable_release(struct unwindable *binary);

/* The rules at a link-time address, which the caller frees; NULL if there are none to be used. */
Dwarf_Frame *unwindable_frame(struct unwindable *binary, uint64_t address);

#endif
