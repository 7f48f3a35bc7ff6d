/* With a search table, only the entry of a function that is asked for is read. Without one, libdw
 * may come to any entry, so all are read at once. */
#include "libtrace/stages/symbols/frame_guard.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
    MOST_NAMED_REGISTERS = 1024,
    MOST_REMEMBERED_STATES = 1024,
    SHORT_FORMS = 0xc0, /* an opcode with one of these bits holds its first operand */
    POINTER_WIDTH = 0x07,
    TABLE_ROW = 8,
};

/* r: a register; n: another number; b: a block; p: a pointer; a digit: so many bytes. */
static const char operands[DW_CFA_offset + 1][3] = {
    [DW_CFA_set_loc] = "p",
    [DW_CFA_advance_loc1] = "1",
    [DW_CFA_advance_loc2] = "2",
    [DW_CFA_advance_loc4] = "4",
    [DW_CFA_offset_extended] = "rn",
    [DW_CFA_restore_extended] = "r",
    [DW_CFA_undefined] = "r",
    [DW_CFA_same_value] = "r",
    [DW_CFA_register] = "rr",
    [DW_CFA_def_cfa] = "rn",
    [DW_CFA_def_cfa_register] = "r",
    [DW_CFA_def_cfa_offset] = "n",
    [DW_CFA_def_cfa_expression] = "b",
    [DW_CFA_expression] = "rb",
    [DW_CFA_offset_extended_sf] = "rn",
    [DW_CFA_def_cfa_sf] = "rn",
    [DW_CFA_def_cfa_offset_sf] = "n",
    [DW_CFA_val_offset] = "rn",
    [DW_CFA_val_offset_sf] = "rn",
    [DW_CFA_val_expression] = "rb",
    [DW_CFA_MIPS_advance_loc8] = "8",
    [DW_CFA_GNU_args_size] = "n",
    [DW_CFA_GNU_negative_offset_extended] = "rn",
    [DW_CFA_offset] = "n",
};

static struct cursor cursor_between(const struct frame_guard *guard, const uint8_t *start,
                                    const uint8_t *end)
{
    return cursor_over(bytes_of(start, start < end ? (size_t)(end - start) : 0), guard->order);
}

static void skip_pointer(const struct frame_guard *guard, struct cursor *cursor, uint8_t encoding)
{
    unsigned width = encoding & POINTER_WIDTH;
    if (encoding & DW_EH_PE_funcrel || width > DW_EH_PE_udata8)
        cursor_fail(cursor);
    else if (width == DW_EH_PE_absptr)
        cursor_skip(cursor, guard->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8);
    else if (width == DW_EH_PE_uleb128)
        cursor_varint(cursor);
    else
        cursor_skip(cursor, 1U << (width - 1));
}

static bool program_is_modest(const struct frame_guard *guard, struct cursor program,
                              uint8_t encoding)
{
    int64_t states = 0;
    while (cursor_left(&program) && states <= MOST_REMEMBERED_STATES) {
        uint8_t opcode = cursor_u8(&program);
        opcode = opcode & SHORT_FORMS ? opcode & SHORT_FORMS : opcode;
        states += (opcode == DW_CFA_remember_state) - (opcode == DW_CFA_restore_state);
        for (const char *kind = opcode < COUNT_OF(operands) ? operands[opcode] : ""; *kind;
             kind++) {
            if (*kind == 'r')
                cursor_varint_below(&program, MOST_NAMED_REGISTERS);
            else if (*kind == 'n')
                cursor_varint(&program);
            else if (*kind == 'b')
                cursor_blob(&program);
            else if (*kind == 'p')
                skip_pointer(guard, &program, encoding);
            else
                cursor_skip(&program, (uint64_t)(*kind - '0'));
        }
    }
    return !program.failed && states <= MOST_REMEMBERED_STATES;
}

/* That of the addresses in the entries which refer to `common`. */
static uint8_t pointer_encoding(const struct frame_guard *guard, const Dwarf_CIE *common)
{
    struct cursor data = cursor_over(
        bytes_of(common->augmentation_data, common->augmentation_data_size), guard->order);
    uint8_t encoding = DW_EH_PE_absptr;
    for (const char *letter = common->augmentation; *letter; letter++) {
        if (*letter == 'R')
            encoding = cursor_u8(&data);
        else if (*letter == 'L')
            cursor_skip(&data, 1);
        else if (*letter == 'P')
            skip_pointer(guard, &data, cursor_u8(&data));
    }
    return data.failed ? DW_EH_PE_omit : encoding;
}

static bool read_entry(struct frame_guard *guard, Dwarf_Off offset, Dwarf_Off *next,
                       Dwarf_CFI_Entry *entry)
{
    *next = offset;
    return offset < guard->entries.d_size &&
           dwarf_next_cfi(guard->header.e_ident, &guard->entries, guard->is_for_exceptions, offset,
                          next, entry) == 0;
}

/* True also for what libdw will not run. `*next` stays at `offset` if no entry can follow. */
static bool entry_is_modest(struct frame_guard *guard, Dwarf_Off offset, Dwarf_Off *next)
{
    Dwarf_CFI_Entry own, common;
    Dwarf_Off after_common;
    if (!read_entry(guard, offset, next, &own) || dwarf_cfi_cie_p(&own) ||
        !read_entry(guard, own.fde.CIE_pointer, &after_common, &common) ||
        !dwarf_cfi_cie_p(&common))
        return true;

    uint8_t encoding = pointer_encoding(guard, &common.cie);
    struct cursor program = cursor_between(guard, own.fde.start, own.fde.end);
    skip_pointer(guard, &program, encoding); /* where the function starts */
    skip_pointer(guard, &program, encoding); /* its length */
    cursor_skip(&program, *common.cie.augmentation == 'z' ? cursor_varint(&program)
                                                          : common.cie.fde_augmentation_data_size);
    struct cursor prelude =
        cursor_between(guard, common.cie.initial_instructions, common.cie.initial_instructions_end);
    return program_is_modest(guard, prelude, encoding) &&
           program_is_modest(guard, program, encoding);
}

static bool all_are_modest(struct frame_guard *guard)
{
    for (Dwarf_Off offset = 0, next;; offset = next) {
        if (!entry_is_modest(guard, offset, &next))
            return false;
        if (next <= offset)
            return true;
    }
}

static uint64_t take_relative(struct cursor *cursor, uint64_t base)
{
    return base + (uint64_t)(int32_t)cursor_u32(cursor);
}

/* Takes an .eh_frame_hdr in the one coding that linkers use, and gives the address that it has for
 * the entries; 0 for any other coding. */
static uint64_t take_table(struct frame_guard *guard, const Elf_Data *data, uint64_t address)
{
    static const uint8_t coding[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                     DW_EH_PE_datarel | DW_EH_PE_sdata4};
    if (!data || !data->d_buf)
        return 0;
    struct cursor cursor = cursor_over(bytes_of(data->d_buf, data->d_size), guard->order);
    if (!bytes_equal(cursor_bytes(&cursor, sizeof coding), bytes_of(coding, sizeof coding)))
        return 0;
    uint64_t entries_address = take_relative(&cursor, address + sizeof coding);
    guard->table = cursor_items(&cursor, cursor_u32(&cursor), TABLE_ROW);
    guard->table_base = address;
    return entries_address;
}

static void take_entries(struct frame_guard *guard, const Elf_Data *data)
{
    if (data && data->d_buf)
        guard->entries = *data;
    guard->allows_all = guard->entries.d_buf && !guard->table.length && all_are_modest(guard);
}

static void take_from_sections(struct frame_guard *guard, const struct elf_file *file,
                               struct elf_section entries)
{
    struct elf_section table = elf_file_section_named(file, ".eh_frame_hdr");
    guard->entries_address = entries.header.sh_addr;
    /* libdw sees a table only before the entries. */
    if (!table.handle || elf_ndxscn(table.handle) > elf_ndxscn(entries.handle) ||
        take_table(guard, elf_rawdata(table.handle, NULL), table.header.sh_addr) !=
            guard->entries_address)
        guard->table = bytes_of(NULL, 0);
    take_entries(guard, elf_rawdata(entries.handle, NULL));
}

/* Nothing says where the entries end, so they may reach to the end of the file. */
static void take_from_segment(struct frame_guard *guard, const struct elf_file *file, Elf *elf)
{
    GElf_Phdr table = {0};
    for (int i = 0; table.p_type != PT_GNU_EH_FRAME; i++) {
        if (!gelf_getphdr(elf, i, &table))
            return;
    }
    guard->entries_address = take_table(
        guard, elf_getdata_rawchunk(elf, (int64_t)table.p_offset, table.p_filesz, ELF_T_BYTE),
        table.p_vaddr);
    uint64_t offset = guard->entries_address - table.p_vaddr + table.p_offset;
    if (guard->entries_address && offset < file->size)
        take_entries(guard,
                     elf_getdata_rawchunk(elf, (int64_t)offset, file->size - offset, ELF_T_BYTE));
}

struct frame_guard frame_guard_of_exceptions(const struct elf_file *file, Elf *elf)
{
    struct frame_guard guard = {
        .header = file->header, .order = file->order, .is_for_exceptions = true};
    struct elf_section entries = elf_file_section_named(file, ".eh_frame");
    if (entries.handle)
        take_from_sections(&guard, file, entries);
    else
        take_from_segment(&guard, file, elf);
    return guard;
}

struct frame_guard frame_guard_of_debug(const struct elf_file *file, Elf *elf,
                                        struct elf_section section)
{
    struct frame_guard guard = {.header = file->header, .order = file->order};
    take_entries(&guard, elf_getdata(elf_getscn(elf, elf_ndxscn(section.handle)), NULL));
    return guard;
}

bool frame_guard_allows(struct frame_guard *guard, uint64_t address)
{
    struct cursor table = cursor_over(guard->table, guard->order);
    for (size_t low = 0, high = guard->table.length / TABLE_ROW; low < high;) {
        size_t middle = (low + high) / 2;
        cursor_seek(&table, middle * TABLE_ROW);
        uint64_t start = take_relative(&table, guard->table_base);
        uint64_t entry = take_relative(&table, guard->table_base);
        Dwarf_Off next;
        if (address < start)
            high = middle;
        else if (cursor_left(&table) && address >= take_relative(&table, guard->table_base))
            low = middle + 1;
        else
            return guard->entries.d_buf &&
                   entry_is_modest(guard, entry - guard->entries_address, &next);
    }
    return guard->allows_all;
}
