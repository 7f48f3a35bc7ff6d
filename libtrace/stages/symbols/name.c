/* Names the frames of each batch. A module's symbols are read when a frame first falls in it. */
#include "libtrace/stages/symbols/name.h"

#include "libtrace/io/file.h"
#include "libtrace/model/firefox_source.h"
#include "libtrace/model/module_facts.h"
#include "libtrace/stages/bind/bind.h"
#include "libtrace/stages/symbols/absentees.h"
#include "libtrace/stages/symbols/elf_symbols.h"
#include "libtrace/stages/symbols/kernel.h"
#include "libtrace/stages/symbols/listing.h"

enum {
    MEMO_SIZE = 1 << 15,
    MEMO_GRAIN = 128, /* so many bytes of a module share a memo */
    FRAMES_AHEAD = 8,
    /* Past this much memory in symbol tables, those that have long been idle are dropped. */
    TABLE_BUDGET = 64 * MIB,
    IDLE_BATCHES = 64,
};

/* A module as it was loaded. Most of a long run's have no names, and stay this small. */
struct known_module {
    struct origin *origin; /* NULL if it gives no names */
    uint64_t last_batch;
    uint64_t map_size; /* of a JIT's map, when that was read */
    uint64_t nameless; /* samples that fell in it and got no name */
    uint32_t module;
    bool is_absent;
    bool is_stripped;
    bool is_loaded;
};

/* A recent answer, which holds for a stretch of the table's addresses. */
struct memo {
    struct address_stretch alike;
    uint64_t shift;  /* from the frame's offset to the table's address */
    uint32_t module; /* known module */
    uint32_t symbol;
};

struct namer {
    tbt_reader base;
    struct locator locator;
    struct kernels kernels;
    ARRAY(struct known_module) modules; /* from 1 */
    struct map module_numbers;
    ARRAY(uint32_t) of_mapping; /* known modules, for the batch in hand */
    ARRAY(struct memo) memos;
    uint64_t batches;
    size_t table_bytes;
};

static struct catalog *catalog_of(const struct namer *namer)
{
    return namer->base.session->catalog;
}

static void load_jit_map(struct locator *locator, const struct wanted_file *wanted,
                         struct origin *origin)
{
    int descriptor = -1;
    locator_check_system(locator, false);
    if (*locator->root) {
        descriptor = file_open_regular(locator_path(locator, "%s%s", locator->root, wanted->path));
        locator_check_system(locator, descriptor < 0);
    }
    if (descriptor < 0 && wanted->is_local)
        descriptor = file_open_regular(wanted->path);
    bool is_read = listing_read(descriptor, &origin->own.text);
    locator_check_system(locator, !is_read);
    if (!is_read)
        return;
    listing_parse_jit_map(&origin->own);
    origin->table = &origin->own;
}

static void load_binary(struct locator *locator, const struct wanted_file *wanted,
                        struct origin *origin)
{
    struct binary binary;
    if (locator_find(locator, wanted, &binary)) {
        origin->layout = binary_main_file(&binary)->layout;
        elf_symbols_load(&binary, &origin->own);
        origin->table = origin->layout.count ? &origin->own : NULL;
        origin->is_stripped = !elf_file_section_of_type(&binary.code, SHT_SYMTAB).handle &&
                              !elf_file_section_of_type(&binary.debug, SHT_SYMTAB).handle;
    }
    locator_close(locator, &binary);
}

/* False unless the recording itself holds the mapping's symbols. */
static bool load_carried(const struct catalog *catalog, const struct mapping *mapping,
                         struct origin *origin)
{
    static const enum module_fact kinds[] = {FACT_SYMBOLS_BY_OFFSET, FACT_SYMBOLS_BY_ADDRESS,
                                             FACT_SYMBOLS_IN_MAPPING};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        uint32_t listing = module_fact(catalog, mapping, kinds[i]);
        if (!listing)
            continue;
        buffer_put(&origin->own.text, catalog_bytes(catalog, listing));
        listing_parse_jit_map(&origin->own);
        origin->table = &origin->own;
        origin->is_by_address = kinds[i] != FACT_SYMBOLS_BY_OFFSET;
        origin->shift = kinds[i] == FACT_SYMBOLS_IN_MAPPING ? 0 - mapping->start : 0;
        return true;
    }
    return false;
}

static void load_from_files(struct namer *namer, const struct mapping *mapping,
                            struct origin *origin)
{
    struct wanted_file wanted = locator_describe(&namer->locator, mapping);
    if (mapping->flags & MAPPING_KERNEL)
        kernels_find_origin(&namer->kernels, mapping, origin);
    else if (module_is_jit(catalog_of(namer), mapping->module))
        load_jit_map(&namer->locator, &wanted, origin);
    else
        load_binary(&namer->locator, &wanted, origin);
}

static void free_origin(struct origin *origin)
{
    if (origin)
        symbol_table_release(&origin->own);
    free(origin);
}

static void unload(struct namer *namer, struct known_module *module)
{
    if (module->origin)
        namer->table_bytes -= symbol_table_size(&module->origin->own);
    free_origin(module->origin);
    module->origin = NULL;
    module->is_loaded = false;
}

static void load(struct namer *namer, const struct mapping *mapping, struct known_module *module)
{
    struct catalog *catalog = catalog_of(namer);
    bool is_kernel = mapping->flags & MAPPING_KERNEL;
    struct origin *origin = calloc(1, sizeof *origin);
    if (!origin) {
        catalog->failed = true;
        return;
    }
    if (!load_carried(catalog, mapping, origin))
        load_from_files(namer, mapping, origin);
    catalog->failed |= symbol_table_failed(&origin->own);

    bool is_file = module_is_file(catalog, mapping->module);
    module->module = mapping->module;
    module->is_loaded = true;
    module->is_absent = !origin->table && (is_kernel || is_file);
    module->is_stripped = origin->table && origin->is_stripped && is_file;
    if (origin->table && !catalog->failed) {
        module->origin = origin;
        namer->table_bytes += symbol_table_size(&origin->own);
        return;
    }
    free_origin(origin);
}

/* Behind a pipe the JIT may still be running, and adding to its map. */
static void refresh_jit_map(struct namer *namer, const char *path, struct known_module *module)
{
    struct stat file;
    bool exists =
        stat(locator_path(&namer->locator, "%s%s", namer->locator.root, path), &file) == 0 ||
        stat(path, &file) == 0;
    if (!exists || (uint64_t)file.st_size == module->map_size)
        return;
    module->map_size = (uint64_t)file.st_size;
    if (module->origin)
        memset(namer->memos.items, 0, MEMO_SIZE * sizeof(struct memo));
    unload(namer, module);
}

/* What, besides the module, decides on the names in a mapping. */
static uint64_t circumstances_of(const struct namer *namer, const struct mapping *mapping)
{
    const struct catalog *catalog = catalog_of(namer);
    if (run_has_module_facts(catalog, mapping->run) && !(mapping->flags & MAPPING_KERNEL))
        return hash_pair(mapping->run, module_fact(catalog, mapping, FACT_SYMBOLS_IN_MAPPING)
                                           ? mapping->start
                                           : 0);
    if (mapping->flags & MAPPING_KERNEL)
        return hash_pair(catalog_run(catalog, mapping->run)->id,
                         hash_pair(mapping->start, mapping->offset));
    struct wanted_file wanted = locator_describe(&namer->locator, mapping);
    return wanted_file_circumstances(&wanted) ^ (mapping->flags & MAPPING_RELATIVE);
}

/* The number of the mapping's known module, which is then loaded; 0 when out of memory. */
static uint32_t get_to_know(struct namer *namer, const struct mapping *mapping)
{
    struct catalog *catalog = catalog_of(namer);
    struct map_entry *entry =
        map_entry(&namer->module_numbers, mapping->module, circumstances_of(namer, mapping));
    if (!entry || !ARRAY_EXTEND_TO(&namer->modules, namer->module_numbers.entries.count + 1)) {
        catalog->failed = true;
        return 0;
    }
    if (!entry->value)
        entry->value = namer->module_numbers.entries.count;

    struct known_module *module = &namer->modules.items[entry->value];
    const char *path = catalog_text(catalog, catalog_module(catalog, mapping->module)->path);
    if (session_root(namer->base.session)->inputs.has_pipe &&
        module->last_batch != namer->batches && module_is_jit(catalog, mapping->module))
        refresh_jit_map(namer, path, module);
    module->last_batch = namer->batches;
    if (!module->is_loaded)
        load(namer, mapping, module);
    return (uint32_t)entry->value;
}

/* `place` is in the table's own terms, and `offset` is the frame's. */
static uint32_t find_symbol(struct catalog *catalog, struct symbol_table *table, uint64_t place,
                            uint64_t offset, struct address_stretch *alike)
{
    const struct function *function = symbol_table_find_alike(table, catalog, place, alike);
    if (!function)
        return 0;
    uint64_t start = offset == ABSENT ? ABSENT : offset - (place - function->start);
    return catalog_intern_symbol(catalog, (struct symbol){.start = start, .name = function->name});
}

static inline struct memo *memo_of(const struct namer *namer, const tbt_batch *batch,
                                   const struct frame *frame)
{
    const struct mapping *mapping = &batch->mappings.items[frame->mapping];
    uint64_t offset =
        frame->address - (frame->form == FRAME_OFFSET ? 0 : mapping->start - mapping->offset);
    /* Neighbours in a module stay neighbours, and frames without one all fetch the same memo. */
    uint64_t place = (offset / MEMO_GRAIN + hash_pair(mapping->module, 0)) * (frame->mapping != 0);
    return &namer->memos.items[place % MEMO_SIZE];
}

static uint32_t name_in_module(struct namer *namer, const tbt_batch *batch,
                               const struct frame *frame, uint32_t module)
{
    const struct origin *origin = namer->modules.items[module].origin;
    uint64_t offset = frame_offset(batch, frame);
    if (!origin || (origin->is_by_address ? frame->form != FRAME_ADDRESS : offset == ABSENT))
        return 0;
    uint64_t place = origin->is_by_address ? frame->address + origin->shift : offset;
    if (batch->mappings.items[frame->mapping].flags & MAPPING_RELATIVE)
        place += origin->layout.base;
    else if (origin->layout.count && !elf_layout_address(&origin->layout, offset, &place))
        return 0;
    struct memo *memo = memo_of(namer, batch, frame);
    if (memo->module != module || memo->shift != place - offset || place < memo->alike.first ||
        place > memo->alike.last) {
        *memo = (struct memo){.shift = place - offset, .module = module};
        memo->symbol = find_symbol(catalog_of(namer), origin->table, place, offset, &memo->alike);
    }
    return memo->symbol;
}

static uint32_t name_frame(struct namer *namer, const tbt_batch *batch, const struct frame *frame)
{
    const struct mapping *mapping = &batch->mappings.items[frame->mapping];
    if (!mapping->module) {
        /* The kernel's mapping can be lost, and the user's word then stands in for it. */
        bool is_listed = namer->kernels.given && frame->mode == MODE_KERNEL;
        struct address_stretch alike;
        return is_listed && frame->form == FRAME_ADDRESS
                   ? find_symbol(catalog_of(namer), namer->kernels.given, frame->address, ABSENT,
                                 &alike)
                   : 0;
    }
    if (mapping->flags & MAPPING_DATA)
        return 0;
    uint32_t *module = &namer->of_mapping.items[frame->mapping];
    if (!*module)
        *module = get_to_know(namer, mapping);
    return *module ? name_in_module(namer, batch, frame, *module) : 0;
}

static void notice_kernels(struct namer *namer, const tbt_batch *batch)
{
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_MAPPING && record->mapping.flags & MAPPING_KERNEL)
            kernels_notice(&namer->kernels, &record->mapping);
    }
    ARRAY_EACH(mapping, &batch->mappings) {
        if (mapping->flags & MAPPING_KERNEL)
            kernels_notice(&namer->kernels, mapping);
    }
}

static void drop_idle_tables(struct namer *namer)
{
    ARRAY_EACH(module, &namer->modules) {
        if (module->origin && namer->batches - module->last_batch > IDLE_BATCHES)
            unload(namer, module);
    }
}

static void count_nameless(struct namer *namer, const tbt_batch *batch)
{
    ARRAY_EACH(sample, &batch->samples) {
        const struct frame *leaf = batch_frame_of(batch, sample->stack);
        uint32_t module = leaf->symbol ? 0 : namer->of_mapping.items[leaf->mapping];
        if (module)
            namer->modules.items[module].nameless += sample->count;
    }
}

static bool name_batch(struct namer *namer, tbt_batch *batch)
{
    namer->batches++;
    namer->of_mapping.count = 0;
    if (!ARRAY_EXTEND_TO(&namer->of_mapping, batch->mappings.count) ||
        !ARRAY_EXTEND_TO(&namer->memos, MEMO_SIZE))
        return false;
    notice_kernels(namer, batch);
    ARRAY_EACH(frame, &batch->frames) {
        if (ARRAY_LAST(&batch->frames) - frame >= FRAMES_AHEAD)
            __builtin_prefetch(memo_of(namer, batch, frame + FRAMES_AHEAD));
        if (!frame->symbol && frame->form != FRAME_NAME)
            frame->symbol = name_frame(namer, batch, frame);
    }
    count_nameless(namer, batch);
    /* What the batch remembers of its last stack lacks the names. */
    batch->index.recent.count = 0;
    /* A batch that had to leave before its mappings came gets another try when it is read back. */
    if (!(batch->flags & BATCH_UNBOUND))
        batch->flags &= ~(unsigned)BATCH_UNNAMED;
    if (namer->table_bytes > TABLE_BUDGET && namer->batches % IDLE_BATCHES == 0)
        drop_idle_tables(namer);
    return true;
}

static void report_absentees(struct namer *namer)
{
    tbt_session *session = namer->base.session;
    struct catalog *catalog = session->catalog;
    struct absentees absent = {0};
    struct absentees stripped = {0};
    ARRAY_EACH(module, &namer->modules) {
        if (module->is_absent)
            absentees_add(&absent, catalog, module->module, module->nameless);
        else if (module->is_stripped && module->nameless)
            absentees_add(&stripped, catalog, module->module, module->nameless);
    }
    if (absentees_any(&absent))
        session_note(session,
                     "found no symbols for %s; --symfs DIR and --kallsyms FILE say where to look",
                     absentees_report(&absent, catalog, session->summary, "modules_not_found"));
    if (absentees_any(&stripped))
        session_note(session,
                     "found no debug file for the stripped %s; install the debug package, or put "
                     "NAME.debug beside the binary or in the directory given with --symfs",
                     absentees_report(&stripped, catalog, session->summary, "modules_stripped"));
    absentees_release(&absent);
    absentees_release(&stripped);
}

static tbt_status namer_next(tbt_reader *reader, tbt_batch **batch)
{
    struct namer *namer = (struct namer *)reader;
    const struct settings *settings = &reader->session->settings;
    TRY(tbt_reader_next(reader->source, batch));
    if (!*batch)
        report_absentees(namer);
    if (*batch && ((*batch)->flags & BATCH_UNNAMED || settings->symfs || settings->kallsyms))
        return name_batch(namer, *batch) ? TBT_OK : session_out_of_memory(reader->session);
    return TBT_OK;
}

static void namer_release(tbt_reader *reader)
{
    struct namer *namer = (struct namer *)reader;
    ARRAY_EACH(module, &namer->modules)
        free_origin(module->origin);
    ARRAY_RELEASE(&namer->modules);
    ARRAY_RELEASE(&namer->of_mapping);
    ARRAY_RELEASE(&namer->memos);
    map_release(&namer->module_numbers);
    kernels_release(&namer->kernels);
    locator_release(&namer->locator);
}

tbt_status stage_name(tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct namer), .next = namer_next, .release = namer_release};
    tbt_session *session = (*reader)->session;
    TRY(stage_bind(reader));
    if ((*reader)->traits & STREAM_NAMED || session->settings.no_symbols)
        return TBT_OK;
    struct namer *namer = stage_new(reader, &ops, STREAM_NAMED);
    if (!namer)
        return session_out_of_memory(session);
    namer->base.keeps_rows = true;
    TRY(locator_init(&namer->locator, *reader));
    return kernels_init(&namer->kernels, &namer->locator);
}
