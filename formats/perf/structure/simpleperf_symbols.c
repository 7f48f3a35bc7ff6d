/* The symbol tables in a simpleperf recording, which is made on a device whose binaries are seldom
 * at hand. Both features are a row of files, each after its u32 size: the first has them as plain
 * fields, and the second as protocol buffers. */
#include "formats/perf/structure/simpleperf.h"
#include "libtrace/base/wire.h"
#include "libtrace/base/words.h"
#include "libtrace/model/module_facts.h"

enum file_type {
    FILE_KERNEL = 0,
    FILE_KERNEL_MODULE = 1,
    FILE_ELF = 2,
    FILE_DEX = 3,
    FILE_SYMBOL_MAP = 4,
};

enum file_field {
    FIELD_PATH = 1,
    FIELD_TYPE = 2,
    FIELD_CODE_ADDRESS = 3,
    FIELD_SYMBOL = 4,
    FIELD_ELF = 6,
    FIELD_KERNEL_MODULE = 7,
    /* Within the last two, and within a symbol. */
    FIELD_CODE_OFFSET = 1,
    FIELD_START = 1,
    FIELD_SIZE = 2,
    FIELD_NAME = 3,
};

struct listed_symbol {
    uint64_t start;
    uint64_t size;
    struct bytes name;
};

struct carried_module {
    struct bytes path;
    uint64_t type;
    uint64_t code_address; /* the lowest, as linked */
    uint64_t code_offset; /* where that is in an ELF file or a kernel module's mapping; or ABSENT */
    ARRAY(struct listed_symbol) symbols;
    bool failed;
};

static struct bytes take_text(struct cursor *cursor)
{
    struct cursor rest = *cursor;
    struct bytes text = bytes_before_nul(cursor_rest(&rest));
    cursor_skip(cursor, text.length + 1);
    return text;
}

static void take_fields(struct cursor *cursor, struct carried_module *module)
{
    module->path = take_text(cursor);
    module->type = cursor_u32(cursor);
    module->code_address = cursor_u64(cursor);
    for (uint32_t left = cursor_u32(cursor); left > 0 && !cursor->failed; left--) {
        struct listed_symbol symbol = {.start = cursor_u64(cursor)};
        symbol.size = cursor_u32(cursor);
        symbol.name = take_text(cursor);
        module->failed |= !ARRAY_PUSH(&module->symbols, symbol);
    }
    if (module->type != FILE_DEX && cursor_left(cursor) >= WORD)
        module->code_offset = cursor_u64(cursor);
}

static struct listed_symbol symbol_of_message(struct bytes message)
{
    struct wire_numbers numbers = wire_numbers_of(message);
    struct listed_symbol symbol = {.start = numbers.of[FIELD_START],
                                   .size = numbers.of[FIELD_SIZE]};
    struct cursor cursor = cursor_over(message, ORDER_LITTLE);
    for (struct wire_field field; wire_next(&cursor, &field);) {
        if (field.number == FIELD_NAME)
            symbol.name = field.bytes;
    }
    return symbol;
}

static void take_message(struct cursor *cursor, struct carried_module *module)
{
    for (struct wire_field field; wire_next(cursor, &field);) {
        if (field.number == FIELD_PATH)
            module->path = field.bytes;
        else if (field.number == FIELD_TYPE)
            module->type = field.value;
        else if (field.number == FIELD_CODE_ADDRESS)
            module->code_address = field.value;
        else if (field.number == FIELD_SYMBOL)
            module->failed |= !ARRAY_PUSH(&module->symbols, symbol_of_message(field.bytes));
        else if (field.number == FIELD_ELF || field.number == FIELD_KERNEL_MODULE)
            module->code_offset = wire_numbers_of(field.bytes).of[FIELD_CODE_OFFSET];
    }
}

/* The Java runtime's compiled code is described by ELF images whose symbols hold addresses. */
static bool is_compiled_java(struct bytes path)
{
    static const char *const marks[] = {"[JIT ", "jit_app_cache", "jit_zygote_cache",
                                        "/TemporaryFile-"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (words_contain(path, marks[i]))
            return true;
    }
    return false;
}

/* Gives what the starts count from, once `*shift` is added to them. */
static enum module_fact basis_of(const struct carried_module *module, uint64_t *shift)
{
    *shift = 0;
    if (module->type == FILE_DEX)
        return FACT_SYMBOLS_BY_OFFSET;
    bool is_from_kallsyms =
        module->type == FILE_KERNEL_MODULE && module->symbols.items[0].start > INT32_MAX;
    if (module->type == FILE_KERNEL || module->type == FILE_SYMBOL_MAP || is_from_kallsyms ||
        is_compiled_java(module->path))
        return FACT_SYMBOLS_BY_ADDRESS;
    *shift = (module->code_offset == ABSENT ? 0 : module->code_offset) - module->code_address;
    return module->type == FILE_ELF && module->code_offset != ABSENT ? FACT_SYMBOLS_BY_OFFSET
                                                                     : FACT_SYMBOLS_IN_MAPPING;
}

static void store_module(const struct carried_module *module, struct catalog *catalog, uint32_t run)
{
    uint64_t shift;
    enum module_fact basis = basis_of(module, &shift);
    struct buffer listing = {0};
    ARRAY_EACH(symbol, &module->symbols) {
        struct bytes name = bytes_before_nul(symbol->name);
        buffer_put_hex(&listing, symbol->start + shift);
        buffer_put_u8(&listing, ' ');
        buffer_put_hex(&listing, symbol->size);
        buffer_put_u8(&listing, ' ');
        buffer_put(&listing, words_take_until(&name, '\n'));
        buffer_put_u8(&listing, '\n');
    }
    catalog->failed |= listing.failed;
    module_fact_set(catalog, run, basis, module->path, buffer_bytes(&listing));
    buffer_release(&listing);
}

void simpleperf_store_symbols(const struct feature_set *features, struct catalog *catalog,
                              uint32_t run)
{
    bool has_messages = features->of[FEATURE_SIMPLEPERF_FILES2];
    unsigned feature = has_messages ? FEATURE_SIMPLEPERF_FILES2 : FEATURE_SIMPLEPERF_FILES;
    struct cursor files =
        cursor_over(feature_get(features, catalog, feature), catalog_run(catalog, run)->order);
    while (cursor_left(&files)) {
        struct cursor file = cursor_over(cursor_bytes(&files, cursor_u32(&files)), files.order);
        struct carried_module module = {.code_offset = ABSENT};
        (has_messages ? take_message : take_fields)(&file, &module);
        catalog->failed |= module.failed;
        if (!file.failed && module.symbols.count)
            store_module(&module, catalog, run);
        ARRAY_RELEASE(&module.symbols);
    }
}
