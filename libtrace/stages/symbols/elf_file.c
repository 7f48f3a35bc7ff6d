/* Opens ELF files through libelf. They are read and not mapped, so that one which is overwritten
 * meanwhile cannot raise a signal. */
#include "libtrace/stages/symbols/elf_file.h"

#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "libtrace/base/limits.h"
#include "libtrace/io/file.h"

enum {
    MOST_SECTION_SIZE = 1024 * MIB,
    MOST_NOTES_SIZE = 4 * MIB, /* in all, since libelf keeps each and they may overlap */
    NOTE_ALIGNMENT = 4,
};

static struct bytes take_padded(struct cursor *cursor, uint32_t length)
{
    struct bytes bytes = cursor_bytes(cursor, length);
    cursor_skip(cursor, MIN((0 - length) % NOTE_ALIGNMENT, cursor_left(cursor)));
    return bytes;
}

struct bytes elf_notes_build_id(struct bytes notes, enum byte_order order)
{
    struct cursor cursor = cursor_over(notes, order);
    while (cursor_left(&cursor) > 0) {
        uint32_t owner_length = cursor_u32(&cursor);
        uint32_t content_length = cursor_u32(&cursor);
        uint32_t type = cursor_u32(&cursor);
        struct bytes owner = take_padded(&cursor, owner_length);
        struct bytes content = take_padded(&cursor, content_length);
        if (type == NT_GNU_BUILD_ID && bytes_equal(owner, bytes_of("GNU", sizeof "GNU")))
            return content;
    }
    return bytes_of(NULL, 0);
}

static void read_notes(struct elf_file *file, uint64_t offset, uint64_t size)
{
    if (file->build_id.length || size > MOST_NOTES_SIZE - file->notes_size || offset > file->size)
        return;
    file->notes_size += size;
    Elf_Data *data = elf_getdata_rawchunk(file->elf, (int64_t)offset, (size_t)size, ELF_T_BYTE);
    if (data)
        file->build_id = elf_notes_build_id(bytes_of(data->d_buf, data->d_size), file->order);
}

static void read_segments(struct elf_file *file)
{
    struct elf_layout *layout = &file->layout;
    uint64_t end = 0;
    GElf_Phdr segment;
    for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_NOTE)
            read_notes(file, segment.p_offset, segment.p_filesz);
        if (segment.p_type != PT_LOAD)
            continue;
        /* A separate debug file has lost its code, and the offsets with it. A linker takes the
         * first free offset that agrees with the address in alignment. */
        if (segment.p_filesz == 0 && segment.p_align)
            segment.p_offset = end + (segment.p_vaddr - end) % segment.p_align;
        layout->base = end ? layout->base : segment.p_vaddr;
        end = segment.p_offset + segment.p_memsz;
        if (segment.p_flags & PF_X && layout->count < MOST_CODE_SEGMENTS)
            layout->segments[layout->count++] =
                (struct code_segment){segment.p_offset, segment.p_vaddr, segment.p_memsz};
    }
}

static bool read_headers(struct elf_file *file)
{
    if (!file->elf || !gelf_getehdr(file->elf, &file->header)) {
        elf_file_close(file);
        return false;
    }
    file->order = file->header.e_ident[EI_DATA] == ELFDATA2MSB ? ORDER_BIG : ORDER_LITTLE;
    for (Elf_Scn *handle = NULL; (handle = elf_nextscn(file->elf, handle));) {
        GElf_Shdr header;
        if (gelf_getshdr(handle, &header) && header.sh_type == SHT_NOTE)
            read_notes(file, header.sh_offset, header.sh_size);
    }
    read_segments(file);
    return true;
}

bool elf_file_open(struct elf_file *file, const char *path)
{
    *file = (struct elf_file){.descriptor = file_open_regular(path)};
    if (file->descriptor < 0)
        return false;
    struct stat facts;
    if (fstat(file->descriptor, &facts) == 0 && elf_version(EV_CURRENT) != EV_NONE) {
        file->size = (uint64_t)facts.st_size;
        file->elf = elf_begin(file->descriptor, ELF_C_READ, NULL);
    }
    if (!file->elf)
        close(file->descriptor);
    return read_headers(file);
}

bool elf_file_open_vdso(struct elf_file *file)
{
    *file = (struct elf_file){.descriptor = -1};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes it */
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header || elf_version(EV_CURRENT) == EV_NONE)
        return false;
    file->size = header->e_shoff + (uint64_t)header->e_shnum * header->e_shentsize;
    buffer_put(&file->image, bytes_of(header, (size_t)file->size));
    file->elf = elf_memory((char *)file->image.data, file->image.length);
    return read_headers(file);
}

void elf_file_detach(struct elf_file *file)
{
    if (!file->elf || file->descriptor < 0)
        return;
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(file->descriptor);
    file->descriptor = -1;
}

void elf_file_close(struct elf_file *file)
{
    elf_file_detach(file);
    elf_end(file->elf);
    buffer_release(&file->image);
    *file = (struct elf_file){0};
}

static struct elf_section section_of(Elf_Scn *handle)
{
    struct elf_section section = {.handle = handle};
    return handle && gelf_getshdr(handle, &section.header) ? section : (struct elf_section){0};
}

static struct elf_section next_section(const struct elf_file *file, struct elf_section previous)
{
    return section_of(elf_nextscn(file->elf, previous.handle));
}

struct elf_section elf_file_section_at(const struct elf_file *file, size_t index)
{
    return section_of(elf_getscn(file->elf, index));
}

bool elf_file_section_is(const struct elf_file *file, struct elf_section section, const char *name)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    const char *found = elf_strptr(file->elf, names, section.header.sh_name);
    return found && strcmp(found, name) == 0;
}

struct elf_section elf_file_section_named(const struct elf_file *file, const char *name)
{
    struct elf_section section = next_section(file, (struct elf_section){0});
    while (section.handle && !elf_file_section_is(file, section, name))
        section = next_section(file, section);
    return section;
}

struct elf_section elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
    struct elf_section section = next_section(file, (struct elf_section){0});
    while (section.handle && section.header.sh_type != type)
        section = next_section(file, section);
    return section;
}

static bool has_content(const struct elf_file *file, struct elf_section section)
{
    const GElf_Shdr *header = &section.header;
    return section.handle && header->sh_type != SHT_NOBITS && header->sh_size > 0 &&
           header->sh_size <= MOST_SECTION_SIZE && header->sh_offset <= file->size &&
           header->sh_size <= file->size - header->sh_offset;
}

Elf_Data *elf_file_data(const struct elf_file *file, struct elf_section section)
{
    return has_content(file, section) ? elf_getdata(section.handle, NULL) : NULL;
}

struct bytes elf_file_bytes(const struct elf_file *file, struct elf_section section)
{
    const Elf_Data *data = elf_file_data(file, section);
    return data ? bytes_of(data->d_buf, data->d_size) : bytes_of(NULL, 0);
}

bool elf_file_copy(const struct elf_file *file, struct elf_section section, struct buffer *out)
{
    size_t size = (size_t)section.header.sh_size;
    if (!has_content(file, section) || !buffer_reserve(out, size + 1))
        return false;
    if (file->image.length)
        memcpy(out->data + out->length, file->image.data + section.header.sh_offset, size);
    else if (!file_read_at(file->descriptor, out->data + out->length, size,
                           section.header.sh_offset))
        return false;
    out->length += size;
    return true;
}

bool elf_layout_address(const struct elf_layout *layout, uint64_t offset, uint64_t *address)
{
    for (size_t i = 0; i < layout->count; i++) {
        const struct code_segment *segment = &layout->segments[i];
        if (offset - segment->offset < segment->size) {
            *address = offset - segment->offset + segment->address;
            return true;
        }
    }
    return false;
}
