/* An open ELF file. A zeroed one is closed, and has no sections. */
#ifndef LIBTRACE_STAGES_SYMBOLS_ELF_FILE_H
#define LIBTRACE_STAGES_SYMBOLS_ELF_FILE_H

#include <gelf.h>

#include "libtrace/base/buffer.h"

enum {
    MOST_CODE_SEGMENTS = 16
};

/* Where the file's code is loaded. */
struct elf_layout {
    struct code_segment {
        uint64_t offset;
        uint64_t address;
        uint64_t size;
    } segments[MOST_CODE_SEGMENTS];
    size_t count;
    uint64_t base; /* the address of the first loaded segment, of any kind */
};

struct elf_file {
    Elf *elf;
    int descriptor;      /* -1 once detached, or for an image */
    struct buffer image; /* of a file that exists only in memory */
    uint64_t size;
    GElf_Ehdr header;
    enum byte_order order;
    struct elf_layout layout;
    struct bytes build_id; /* empty if it has none */
    uint64_t notes_size;   /* how much was searched for it */
};

struct elf_section {
    Elf_Scn *handle; /* NULL if there is no such section */
    GElf_Shdr header;
};

/* False, and closed, unless it is a regular file in ELF format. */
bool elf_file_open(struct elf_file *file, const char *path);

/* Likewise for a copy of this process's vdso. */
bool elf_file_open_vdso(struct elf_file *file);

/* Gives up the descriptor. What has been read stays valid. */
void elf_file_detach(struct elf_file *file);
void elf_file_close(struct elf_file *file);

bool elf_file_section_is(const struct elf_file *file, struct elf_section section, const char *name);
struct elf_section elf_file_section_at(const struct elf_file *file, size_t index);
struct elf_section elf_file_section_named(const struct elf_file *file, const char *name);
struct elf_section elf_file_section_of_type(const struct elf_file *file, uint32_t type);

/* The content in this machine's byte order, until the file is closed; NULL if it cannot be had. */
Elf_Data *elf_file_data(const struct elf_file *file, struct elf_section section);
struct bytes elf_file_bytes(const struct elf_file *file, struct elf_section section);

/* Appends the content as it is, with no copy kept. False if it cannot be had. */
bool elf_file_copy(const struct elf_file *file, struct elf_section section, struct buffer *out);

/* The link-time address of a file offset; false outside the code. */
bool elf_layout_address(const struct elf_layout *layout, uint64_t offset, uint64_t *address);

/* The GNU build id among notes, or nothing. */
struct bytes elf_notes_build_id(struct bytes notes, enum byte_order order);

#endif
