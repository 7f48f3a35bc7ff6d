/* Reads .symtab and .dynsym. */
#include "libtrace/stages/symbols/elf_symbols.h"

#include "libtrace/stages/symbols/plt.h"

/* One symbol section as it is read. */
struct symbol_reading {
    const struct elf_file *file;
    struct symbol_table *table;
    size_t text_start; /* of its names, in the table's text */
    size_t text_length;
    size_t home_index; /* the section of the previous symbol, which the next mostly shares */
    GElf_Shdr home;
};

static bool is_code_name(const GElf_Sym *symbol, const char *name)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    unsigned visibility = GELF_ST_VISIBILITY(symbol->st_other);
    if (type != STT_NOTYPE)
        return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
    /* Assemblers mark the kind of instruction with labels such as $x. */
    return visibility != STV_HIDDEN && visibility != STV_INTERNAL && name[0] != '$';
}

static bool is_in_code(struct symbol_reading *reading, const GElf_Sym *symbol)
{
    const struct elf_file *file = reading->file;
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE)
        return false;
    if (symbol->st_shndx != reading->home_index) {
        reading->home_index = symbol->st_shndx;
        struct elf_section home = elf_file_section_at(file, symbol->st_shndx);
        /* Of an unlinked file, only the place of the first code is known. */
        if (file->header.e_type == ET_REL && !elf_file_section_is(file, home, ".text"))
            home.header.sh_flags = 0;
        reading->home = home.header;
    }
    return reading->home.sh_flags & SHF_EXECINSTR &&
           symbol->st_value - reading->home.sh_addr < reading->home.sh_size;
}

static void add_symbol(struct symbol_reading *reading, const GElf_Sym *symbol)
{
    if (symbol->st_name == 0 || symbol->st_name >= reading->text_length)
        return;
    size_t spelling = reading->text_start + symbol->st_name;
    if (!is_in_code(reading, symbol) ||
        !is_code_name(symbol, (const char *)reading->table->text.data + spelling))
        return;

    /* The lowest bit marks Thumb code. */
    uint64_t start = symbol->st_value;
    if (reading->file->header.e_machine == EM_ARM)
        start &= ~(uint64_t)1;
    uint64_t size =
        symbol->st_size ? symbol->st_size : reading->home.sh_addr + reading->home.sh_size - start;
    struct function function = {.start = start,
                                .size = (uint32_t)MIN(size, UINT32_MAX),
                                .spelling = (uint32_t)spelling,
                                .binding = BINDING_LOCAL,
                                .open_ended = symbol->st_size == 0};
    if (GELF_ST_BIND(symbol->st_info) == STB_GLOBAL)
        function.binding = BINDING_GLOBAL;
    else if (GELF_ST_BIND(symbol->st_info) == STB_WEAK)
        function.binding = BINDING_WEAK;
    symbol_table_add(reading->table, function);
}

static void add_section(const struct elf_file *file, struct elf_section symbols,
                        struct symbol_table *table)
{
    struct symbol_reading reading = {file, table, .text_start = table->text.length};
    Elf_Data *data = elf_file_data(file, symbols);
    if (!data ||
        !elf_file_copy(file, elf_file_section_at(file, symbols.header.sh_link), &table->text))
        return;
    reading.text_length = table->text.length - reading.text_start;
    buffer_put_u8(&table->text, 0);

    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++)
        add_symbol(&reading, &symbol);
}

void elf_symbols_load(const struct binary *binary, struct symbol_table *table)
{
    const struct elf_file *file = &binary->debug;
    struct elf_section all = elf_file_section_of_type(file, SHT_SYMTAB);
    if (!all.handle) {
        file = &binary->code;
        all = elf_file_section_of_type(file, SHT_SYMTAB);
    }
    add_section(file, all, table);

    /* Unless it has been thinned, .symtab repeats all of .dynsym. */
    struct elf_section exported = elf_file_section_of_type(&binary->code, SHT_DYNSYM);
    if (table->functions.count == 0 || exported.header.sh_size > all.header.sh_size)
        add_section(&binary->code, exported, table);

    plt_add_stubs(&binary->code, table);
    symbol_table_sort(table);
}
