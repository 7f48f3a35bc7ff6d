/* The fuzz targets for the sources of names and of call frame information. */
#include "libtrace/io/file.h"
#include "libtrace/stages/symbols/elf_symbols.h"
#include "libtrace/stages/symbols/frame_rules.h"
#include "libtrace/stages/symbols/listing.h"
#include "tests/fuzz/targets.h"

enum {
    MOST_FUNCTIONS = 256, /* that are looked up */
    STEPS_PER_SEGMENT = 128,
};

static void look_up_functions(struct symbol_table *table, tbt_session *session)
{
    for (size_t i = 0; i < MIN(table->functions.count, (size_t)MOST_FUNCTIONS); i++) {
        uint64_t address = table->functions.items[i].start + i % 2;
        const struct function *found = symbol_table_find(table, session->catalog, address);
        target_require(!found || address - found->start < found->size, NULL,
                       "a function covers the address that it is found by");
    }
}

#ifdef HAVE_LIBDW
/* Every register and every word of the stack points into the stack. */
static void step_from(struct frame_rules *rules, uint32_t binary, uint64_t offset,
                      const struct architecture *architecture, uint64_t abi)
{
    uint64_t snapshot[128] = {abi};
    for (size_t i = 1; i < COUNT_OF(snapshot); i++)
        snapshot[i] = 256;
    struct cursor cursor = cursor_over(bytes_of(snapshot, sizeof snapshot), ORDER_LITTLE);
    struct machine machine;
    if (machine_load(&machine, architecture, 0x1ffffffff, cursor) == SNAPSHOT_USABLE)
        frame_rules_step(rules, binary, offset, &machine);
}

static void step_through_code(struct locator *locator, const struct mapping *mapping,
                              const struct elf_file *file)
{
    struct catalog *catalog = locator->session->catalog;
    run_set(catalog, mapping->run, PROPERTY_ARCHITECTURE,
            bytes_of_text(file->header.e_machine == EM_AARCH64 ? "aarch64" : "x86_64"));
    const struct architecture *architecture = architecture_of(
        catalog,
        catalog_add_event(catalog, (struct event){.run = mapping->run, .register_mask = 1}));
    struct frame_rules *rules = frame_rules_new(locator);
    uint32_t binary = frame_rules_open(rules, mapping);
    for (size_t i = 0; i < file->layout.count; i++) {
        const struct code_segment *segment = &file->layout.segments[i];
        for (uint64_t step = 0; step < STEPS_PER_SEGMENT; step++)
            step_from(rules, binary, segment->offset + segment->size * step / STEPS_PER_SEGMENT,
                      architecture, file->header.e_machine == EM_386 ? 1 : 2);
    }
    frame_rules_free(rules);
}
#endif

void target_elf(const struct target *target, unsigned variant)
{
    (void)target;
    (void)variant;
    tbt_session *session = target_new_session();
    struct catalog *catalog = session->catalog;
    struct module module = {.path = catalog_intern_text(catalog, "/" FUZZ_INPUT)};
    struct mapping mapping = {.module = catalog_intern_module(catalog, module),
                              .run = catalog_add_run(catalog, "perf")};
    struct locator locator = {.session = session, .root = "."};
    struct wanted_file wanted = locator_describe(&locator, &mapping);
    struct binary binary;
    if (locator_find(&locator, &wanted, &binary)) {
        struct symbol_table table = {0};
        elf_symbols_load(&binary, &table);
        look_up_functions(&table, session);
        symbol_table_release(&table);
#ifdef HAVE_LIBDW
        step_through_code(&locator, &mapping, binary_main_file(&binary));
#endif
    }
    locator_close(&locator, &binary);
    locator_release(&locator);
    target_require(session_check(session) == TBT_OK, session, "a bad binary fails no job");
    tbt_session_free(session);
}

static void read_listing(void (*parse)(struct symbol_table *))
{
    tbt_session *session = target_new_session();
    struct symbol_table table = {0};
    target_require(listing_read(file_open_regular(FUZZ_INPUT), &table.text), NULL,
                   "the input is there");
    parse(&table);
    look_up_functions(&table, session);
    ARRAY_EACH(function, &table.functions)
        catalog_intern_text(session->catalog, listing_module_of(&table, function));
    symbol_table_release(&table);
    tbt_session_free(session);
}

void target_kallsyms(const struct target *target, unsigned variant)
{
    (void)target;
    (void)variant;
    read_listing(listing_parse_kallsyms);
}

void target_jit_map(const struct target *target, unsigned variant)
{
    (void)target;
    (void)variant;
    read_listing(listing_parse_jit_map);
}
