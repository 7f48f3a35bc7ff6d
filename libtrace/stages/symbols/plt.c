/* A stub jumps through a slot of the global offset table, and a relocation says which function that
 * slot is for. On x86-64 the stubs are decoded; elsewhere they stand in the order of their slots.
 */
#include "libtrace/stages/symbols/plt.h"

#define STUB_SUFFIX "@plt"

enum {
    X86_STUB_SIZE = 16,
    X86_SHORT_STUB_SIZE = 8,
    DESCRIPTOR_CODE_SIZE = 32,
};

struct slot {
    uint64_t address;
    uint64_t resolver; /* of an indirect function, whose relocation has no symbol */
    uint32_t symbol;
};

struct stubs {
    const struct elf_file *file;
    struct symbol_table *table;
    size_t function_count; /* before the first stub */
    struct elf_section symbols;
    ARRAY(struct slot) slots;
    bool has_descriptors; /* of thread-local data on AArch64: slots that have no stub */
};

static const struct stub_layout {
    uint16_t machine;
    uint8_t header_size;
    uint8_t stub_size;
} layouts[] = {
    {EM_386, 16, 16},   {EM_AARCH64, 32, 16}, {EM_AARCH64, 32, 24}, /* with branch protection */
    {EM_ARM, 20, 12},   {EM_ARM, 32, 16},                           /* from LLVM's linker */
    {EM_RISCV, 32, 16}, {EM_S390, 32, 32},
};

static bool read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
    GElf_Rel plain;
    if (data->d_type == ELF_T_RELA)
        return gelf_getrela(data, index, relocation);
    if (!gelf_getrel(data, index, &plain))
        return false;
    *relocation = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
    return true;
}

/* With a `type`, only relocations of that one. */
static void collect_slots(struct stubs *stubs, const char *section, uint32_t type)
{
    Elf_Data *data = elf_file_data(stubs->file, elf_file_section_named(stubs->file, section));
    GElf_Rela relocation;
    for (int i = 0; data && read_relocation(data, i, &relocation); i++) {
        struct slot slot = {relocation.r_offset, (uint64_t)relocation.r_addend,
                            (uint32_t)GELF_R_SYM(relocation.r_info)};
        if (stubs->file->header.e_machine == EM_AARCH64 &&
            GELF_R_TYPE(relocation.r_info) == R_AARCH64_TLSDESC)
            stubs->has_descriptors = true;
        else if (!type || GELF_R_TYPE(relocation.r_info) == type)
            stubs->table->failed |= !ARRAY_PUSH(&stubs->slots, slot);
    }
}

static int compare_slots(const void *left, const void *right)
{
    return COMPARE(((const struct slot *)left)->address, ((const struct slot *)right)->address);
}

static bool is_plainer(const struct symbol_table *table, const struct function *one,
                       const struct function *other)
{
    return strlen(symbol_table_spelling(table, one)) < strlen(symbol_table_spelling(table, other));
}

/* The resolver's shortest name is mostly the function's own. */
static void add_indirect_stub(struct stubs *stubs, struct function stub, uint64_t resolver)
{
    struct symbol_table *table = stubs->table;
    const struct function *best = NULL;
    for (size_t i = 0; i < stubs->function_count; i++) {
        const struct function *function = &table->functions.items[i];
        if (function->start == resolver && (!best || is_plainer(table, function, best)))
            best = function;
    }
    /* The name is in the text that it is added to, which must not move meanwhile. */
    if (best && buffer_reserve(&table->text,
                               strlen(symbol_table_spelling(table, best)) + sizeof STUB_SUFFIX))
        symbol_table_add_named(table, stub, symbol_table_spelling(table, best), STUB_SUFFIX);
}

static void add_stub(struct stubs *stubs, uint64_t address, uint32_t size, const struct slot *slot)
{
    struct function stub = {.start = address, .size = size, .binding = BINDING_GLOBAL};
    if (!slot->symbol) {
        add_indirect_stub(stubs, stub, slot->resolver);
        return;
    }
    GElf_Sym symbol;
    if (!gelf_getsym(elf_file_data(stubs->file, stubs->symbols), (int)slot->symbol, &symbol))
        return;
    const char *name = elf_strptr(stubs->file->elf, stubs->symbols.header.sh_link, symbol.st_name);
    if (name && *name)
        symbol_table_add_named(stubs->table, stub, name, STUB_SUFFIX);
}

static bool skip_code(struct cursor *cursor, const char *code)
{
    if (!bytes_start_with(bytes_after(bytes_of(cursor->data, cursor->length), cursor->position),
                          code))
        return false;
    cursor_skip(cursor, strlen(code));
    return true;
}

/* The slot of "[endbr64] [bnd] jmp *slot(%rip)", or NULL. */
static const struct slot *decode_x86_stub(const struct stubs *stubs, struct bytes code,
                                          uint64_t address)
{
    struct cursor cursor = cursor_over(code, ORDER_LITTLE);
    skip_code(&cursor, "\xf3\x0f\x1e\xfa");
    skip_code(&cursor, "\xf2");
    if (!skip_code(&cursor, "\xff\x25"))
        return NULL;
    int32_t distance = (int32_t)cursor_u32(&cursor);
    struct slot wanted = {.address = address + cursor.position + (uint64_t)(int64_t)distance};
    return bsearch(&wanted, stubs->slots.items, stubs->slots.count, sizeof wanted, compare_slots);
}

static void add_x86_stubs(struct stubs *stubs, const char *name)
{
    struct elf_section section = elf_file_section_named(stubs->file, name);
    uint32_t size =
        section.header.sh_entsize == X86_SHORT_STUB_SIZE ? X86_SHORT_STUB_SIZE : X86_STUB_SIZE;
    struct cursor cursor = cursor_over(elf_file_bytes(stubs->file, section), ORDER_LITTLE);
    while (cursor_left(&cursor) >= size) {
        uint64_t address = section.header.sh_addr + cursor.position;
        const struct slot *slot = decode_x86_stub(stubs, cursor_bytes(&cursor, size), address);
        if (slot)
            add_stub(stubs, address, size, slot);
    }
}

/* False unless the stubs fill their section in this layout: no other is guessed at. */
static bool add_stubs_in_order(struct stubs *stubs, struct stub_layout layout)
{
    struct elf_section section = elf_file_section_named(stubs->file, ".plt.sec");
    if (section.handle)
        layout.header_size = 0;
    else
        section = elf_file_section_named(stubs->file, ".plt");

    uint64_t spare =
        section.header.sh_size - layout.header_size - stubs->slots.count * layout.stub_size;
    if (spare != 0 && !(stubs->has_descriptors && spare == DESCRIPTOR_CODE_SIZE))
        return false;
    for (size_t i = 0; i < stubs->slots.count; i++)
        add_stub(stubs, section.header.sh_addr + layout.header_size + i * layout.stub_size,
                 layout.stub_size, &stubs->slots.items[i]);
    return true;
}

void plt_add_stubs(const struct elf_file *file, struct symbol_table *table)
{
    struct stubs stubs = {file, table, table->functions.count,
                          .symbols = elf_file_section_of_type(file, SHT_DYNSYM)};
    bool is_x86_64 = file->header.e_machine == EM_X86_64;
    collect_slots(&stubs, ".rela.plt", 0);
    collect_slots(&stubs, ".rel.plt", 0);
    if (is_x86_64 && elf_file_section_named(file, ".plt.got").handle)
        collect_slots(&stubs, ".rela.dyn", R_X86_64_GLOB_DAT);
    if (stubs.slots.count == 0)
        return;
    ARRAY_SORT(&stubs.slots, compare_slots);

    if (is_x86_64) {
        add_x86_stubs(&stubs, ".plt");
        add_x86_stubs(&stubs, ".plt.sec");
        add_x86_stubs(&stubs, ".plt.got");
    }
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        if (layouts[i].machine == file->header.e_machine && add_stubs_in_order(&stubs, layouts[i]))
            break;
    }
    ARRAY_RELEASE(&stubs.slots);
}
