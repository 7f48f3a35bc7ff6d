/* The modules of a .tb6, and which of them a sample fell in. The file has the list twice, in two
 * layouts, so each can make up for damage to the other. */
#include "formats/vtune/file.h"

enum driver_flag {
    DRIVER_PROGRAM = 1 << 0,
    DRIVER_GLOBAL = 1 << 1,
};

enum module_flag {
    MODULE_GLOBAL = 0x800,
    MODULE_PROGRAM = 0x1000,
};

struct listing_state {
    struct tb6_file *file;
    struct buffer table;
    struct map known; /* by place and path; and by place and ABSENT, the index plus 1 */
    uint64_t bad;     /* records that do not decode */
    uint64_t good;
    uint64_t only_second; /* modules that the first list lacks */
    uint64_t disputed;
};

/* A module as either list gives it. */
struct listed_module {
    uint64_t start;
    uint64_t length;
    uint64_t offset;
    uint64_t unload;
    uint32_t pid;
    uint32_t flags; /* the driver's */
    uint32_t path;
};

bool tb6_starts_module(struct bytes bytes)
{
    struct cursor cursor = cursor_over(bytes, ORDER_LITTLE);
    uint32_t size = cursor_u32(&cursor);
    cursor_seek(&cursor, 80);
    return size == TB6_MODULE_SIZE && cursor_u64(&cursor) >> 44 == 1 << 19;
}

static bool decode_module(struct tb6_file *file, struct bytes table, size_t at,
                          struct listed_module *module)
{
    struct bytes record = bytes_after(table, at);
    if (!tb6_starts_module(record))
        return false;
    struct cursor cursor = cursor_over(record, ORDER_LITTLE);
    cursor_seek(&cursor, 8);
    module->pid = cursor_u32(&cursor);
    uint32_t flags = cursor_u32(&cursor);
    module->flags =
        (flags & MODULE_GLOBAL ? DRIVER_GLOBAL : 0) | (flags & MODULE_PROGRAM ? DRIVER_PROGRAM : 0);
    cursor_seek(&cursor, 40);
    module->length = cursor_u64(&cursor);
    module->start = cursor_u64(&cursor);
    cursor_seek(&cursor, 72);
    module->unload = cursor_u64(&cursor);
    module->path = tb6_string(file, cursor_u64(&cursor));
    uint64_t base_name = cursor_u64(&cursor);
    cursor_seek(&cursor, 104);
    module->offset = cursor_u64(&cursor);

    /* Where the strings have moved, the two references no longer agree. */
    const struct catalog *catalog = file->session->catalog;
    uint32_t ending = base_name ? tb6_string(file, base_name) : module->path;
    return !cursor.failed && ending &&
           bytes_end_with(catalog_bytes(catalog, module->path), catalog_text(catalog, ending));
}

static bool decode_old_module(struct tb6_file *file, struct bytes table, size_t at,
                              struct listed_module *module)
{
    struct cursor cursor = cursor_over(bytes_after(table, at), ORDER_LITTLE);
    uint16_t size = cursor_u16(&cursor);
    cursor_seek(&cursor, 12);
    module->flags = cursor_u32(&cursor);
    module->length = cursor_u64(&cursor);
    module->start = cursor_u64(&cursor);
    module->pid = cursor_u32(&cursor);
    module->unload = cursor_u64(&cursor);
    struct bytes path = tb6_text(bytes_after(table, cursor_u32(&cursor)));
    if (size != TB6_OLD_MODULE_SIZE || path.length == 0 || cursor_u16(&cursor) != path.length + 1)
        return false;
    module->path = catalog_intern(file->session->catalog, path);
    return true;
}

static tbt_status add_module(struct listing_state *state, const struct listed_module *listed,
                             bool is_second)
{
    struct tb6_file *file = state->file;
    struct catalog *catalog = file->session->catalog;
    bool is_global = listed->flags & DRIVER_GLOBAL;
    struct tb6_module module = {
        .mapping = {.start = listed->start,
                    .length = MIN(listed->length, UINT64_MAX - listed->start),
                    /* A region that is no file repeats its address there. */
                    .offset = listed->offset == listed->start ? 0 : listed->offset,
                    .module = catalog_intern_module(catalog, (struct module){.path = listed->path}),
                    .run = file->run,
                    .pid = is_global ? ABSENT_ID : listed->pid,
                    .flags = is_global ? MAPPING_KERNEL : 0},
        .unload = listed->unload,
        .rank = (uint32_t)file->modules.count,
        .is_program = listed->flags & DRIVER_PROGRAM && !is_global,
    };
    uint64_t place = hash_pair(hash_pair(listed->start, listed->length), listed->unload);
    place = hash_pair(place, listed->pid);
    if (is_second && map_find(&state->known, place, listed->path))
        return TBT_OK;
    struct map_entry *entry = map_set(&state->known, place, listed->path, 1)
                                  ? map_entry(&state->known, place, ABSENT)
                                  : NULL;
    if (!entry)
        return session_out_of_memory(file->session);
    /* The older list's path prevails, since it comes with its length. Kernel modules whose
     * addresses are hidden can be alike in all but the name. */
    if (is_second && entry->value && !is_global) {
        file->modules.items[entry->value - 1].mapping.module = module.mapping.module;
        state->disputed++;
        return TBT_OK;
    }
    state->only_second += is_second;
    entry->value = file->modules.count + 1;
    return ARRAY_PUSH(&file->modules, module) ? TBT_OK : session_out_of_memory(file->session);
}

static tbt_status read_list(struct listing_state *state, enum tb6_part part)
{
    struct tb6_file *file = state->file;
    bool is_old = part == TB6_OLD_MODULES;
    size_t size = is_old ? TB6_OLD_MODULE_SIZE : TB6_MODULE_SIZE;
    TRY(tb6_read_section(file, part, &state->table));
    uint64_t count = MIN(file->sections[part].count, state->table.length / size);
    state->good = 0;
    for (size_t i = 0; i < count; i++) {
        struct listed_module module = {0};
        if (!(is_old ? decode_old_module : decode_module)(file, buffer_bytes(&state->table),
                                                          i * size, &module))
            continue;
        state->good++;
        TRY(add_module(state, &module, is_old));
    }
    state->bad = file->sections[part].count - state->good;
    return session_check(file->session);
}

static tbt_status read_both_lists(struct listing_state *state)
{
    struct tb6_file *file = state->file;
    TRY(read_list(state, TB6_MODULES));
    uint64_t first_bad = state->bad;
    bool first_is_whole = state->good && !first_bad;
    TRY(read_list(state, TB6_OLD_MODULES));
    bool second_is_whole = state->good && !state->bad;

    static const char repaired[] = "one of the two lists of modules is damaged";
    static const char lost[] = "the list of modules is damaged, so samples may lack theirs";
    if (first_bad)
        tb6_report_table(file, TB6_MODULES, second_is_whole, second_is_whole ? repaired : lost);
    if (state->bad)
        tb6_report_table(file, TB6_OLD_MODULES, first_is_whole, first_is_whole ? repaired : lost);
    if (state->disputed || (first_is_whole && state->only_second))
        tb6_report_table(file, TB6_MODULES, false, "the two lists of modules disagree");
    if (!file->sections[TB6_MODULES].offset && !file->sections[TB6_OLD_MODULES].offset)
        tb6_report_table(file, TB6_MODULES, false, "no list of modules was found");
    return TBT_OK;
}

static int compare_modules(const void *left, const void *right)
{
    const struct tb6_module *one = left;
    const struct tb6_module *other = right;
    if (one->mapping.pid != other->mapping.pid)
        return COMPARE(one->mapping.pid, other->mapping.pid);
    return one->mapping.start != other->mapping.start
               ? COMPARE(one->mapping.start, other->mapping.start)
               : COMPARE(one->rank, other->rank);
}

tbt_status tb6_load_modules(struct tb6_file *file)
{
    struct listing_state state = {.file = file};
    tbt_status status = read_both_lists(&state);
    buffer_release(&state.table);
    map_release(&state.known);

    ARRAY_SORT(&file->modules, compare_modules);
    ARRAY_EACH(module, &file->modules) {
        /* The address 0 means that the kernel hid the real one. */
        if (module->mapping.start == 0 && module->mapping.flags & MAPPING_KERNEL)
            module->mapping.length = 0;
        module->reach = module->mapping.start + module->mapping.length;
        if (module > file->modules.items && module[-1].mapping.pid == module->mapping.pid)
            module->reach = MAX(module->reach, module[-1].reach);
    }
    return status;
}

struct search {
    const struct tb6_module *best;
    uint64_t since;
};

/* The file has no load times: of the modules at an address, the next to be unloaded is meant. */
static void search_process(const struct tb6_file *file, uint32_t pid,
                           const struct tb6_record *record, struct search *search)
{
    struct tb6_module wanted = {.mapping = {.pid = pid, .start = record->address},
                                .rank = UINT32_MAX};
    size_t low = ARRAY_COUNT_WHILE(module, &file->modules, compare_modules(module, &wanted) < 0);
    while (low--) {
        const struct tb6_module *module = &file->modules.items[low];
        const struct tb6_module *best = search->best;
        if (module->mapping.pid != pid || module->reach <= record->address)
            break;
        if (record->address - module->mapping.start >= module->mapping.length)
            continue;
        if (module->unload < record->tsc)
            search->since = MAX(search->since, module->unload);
        else if (!best || module->unload < best->unload ||
                 (module->unload == best->unload && module->rank < best->rank))
            search->best = module;
    }
}

bool tb6_find_mapping(const struct tb6_file *file, const struct tb6_record *record,
                      struct mapping *mapping)
{
    struct search search = {0};
    search_process(file, record->pid, record, &search);
    search_process(file, ABSENT_ID, record, &search);
    if (!search.best)
        return false;
    *mapping = search.best->mapping;
    mapping->since = search.since;
    return true;
}
