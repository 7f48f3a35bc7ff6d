/* Finds a binary's .eh_frame and .debug_frame for libdw. */
#include "libtrace/stages/symbols/unwindable.h"

#include <setjmp.h>

static const char *const stub_sections[STUB_SECTIONS] = {".plt", ".plt.sec", ".plt.got"};

/* Without the section, libdw goes by the segments and asks for the whole file. libelf then loses
 * track of the sections that it has read, so that takes a second handle, which is mapped. */
static void open_exception_frames(struct unwindable *binary, const struct elf_file *file)
{
    Elf *elf = file->elf;
    if (elf && !file->image.length && !elf_file_section_named(file, ".eh_frame").handle)
        elf = binary->exception_elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
    binary->exception_frames = dwarf_getcfi_elf(elf);
    if (binary->exception_frames)
        binary->exception_guard = frame_guard_of_exceptions(file, elf);
    elf_cntl(binary->exception_elf, ELF_C_FDDONE);
}

/* Out of memory in its own pool, libdw ends the process unless a handler takes over. That handler
 * gets no argument and must not return. */
static _Thread_local jmp_buf *pool_escape;

static __attribute__((noreturn)) void escape_from_pool(void)
{
    longjmp(*pool_escape, 1);
}

/* The only call here that takes from the pool. Out of memory, it gives NULL and leaves errno. */
static Dwarf_CFI *take_debug_frames(Dwarf *debug)
{
    jmp_buf escape;
    Dwarf_CFI *volatile frames = NULL;
    Dwarf_OOM usual = dwarf_new_oom_handler(debug, escape_from_pool);
    pool_escape = &escape;
    if (setjmp(escape) == 0)
        frames = dwarf_getcfi(debug);
    pool_escape = NULL;
    dwarf_new_oom_handler(debug, usual);
    return frames;
}

/* libdw takes in all debug sections at once, so this file is mapped rather than read. */
static void open_debug_frames(struct unwindable *binary, const struct elf_file *file)
{
    struct elf_section section = elf_file_section_named(file, ".debug_frame");
    if (!section.handle)
        section = elf_file_section_named(file, ".zdebug_frame");
    if (binary->debug_elf || !section.handle)
        return;
    binary->debug_elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
    if (!binary->debug_elf)
        return;
    binary->debug = dwarf_begin_elf(binary->debug_elf, DWARF_C_READ, NULL);
    if (binary->debug)
        binary->debug_frames = take_debug_frames(binary->debug);
    if (binary->debug_frames)
        binary->debug_guard = frame_guard_of_debug(file, binary->debug_elf, section);
    elf_cntl(binary->debug_elf, ELF_C_FDDONE);
}

struct unwindable unwindable_make(struct binary *files)
{
    const struct elf_file *main_file = binary_main_file(files);
    struct unwindable binary = {.layout = main_file->layout,
                                .elf_machine = main_file->header.e_machine};
    for (size_t i = 0; i < COUNT_OF(stub_sections); i++)
        binary.stubs[i] = elf_file_section_named(main_file, stub_sections[i]).header;
    open_exception_frames(&binary, &files->code);
    open_debug_frames(&binary, &files->code);
    open_debug_frames(&binary, &files->debug);
    elf_file_close(&files->debug);
    elf_file_detach(&files->code);
    binary.code = files->code;
    return binary;
}

void unwindable_release(struct unwindable *binary)
{
    dwarf_cfi_end(binary->exception_frames);
    elf_end(binary->exception_elf);
    dwarf_end(binary->debug);
    elf_end(binary->debug_elf);
    elf_file_close(&binary->code);
}

Dwarf_Frame *unwindable_frame(struct unwindable *binary, uint64_t address)
{
    Dwarf_Frame *frame;
    if (frame_guard_allows(&binary->exception_guard, address) &&
        dwarf_cfi_addrframe(binary->exception_frames, address, &frame) == 0)
        return frame;
    if (frame_guard_allows(&binary->debug_guard, address) &&
        dwarf_cfi_addrframe(binary->debug_frames, address, &frame) == 0)
        return frame;
    return NULL;
}
