/* Opens a module's DWARF through libdw. Of each unit only the root is read, until an address falls
 * in it. The roots have the ranges, so .debug_aranges is not needed. */
#include "libtrace/stages/lines/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <setjmp.h>

#include "libtrace/model/firefox_source.h"
#include "libtrace/stages/lines/unit.h"
#include "libtrace/stages/symbols/elf_symbols.h"

struct debug_info {
    struct locator *locator;
    const char *path;
    bool is_relative;
    struct binary binary;
    struct binary common; /* where dwz has put what several modules share */
    Dwarf *dwarf;
    Dwarf *common_dwarf;
    struct symbol_table functions;
    ARRAY(struct debug_unit) units; /* from 1 */
    struct range_index index;
    struct offset_list expected;
    bool is_packed;
    bool is_begun;
    bool lacks_split_part;

    /* What has gone wrong, until the session's thread reports it. */
    const char *complaint; /* libdw's */
    int cause;             /* an errno */
};

/* Out of memory in its own pool, libdw ends the process unless a handler takes over. That handler
 * gets no argument and must not return. */
static _Thread_local jmp_buf pool_escape;

static __attribute__((noreturn)) void escape_from_pool(void)
{
    longjmp(pool_escape, 1);
}

static Dwarf *guarded(Dwarf *dwarf)
{
    if (dwarf)
        dwarf_new_oom_handler(dwarf, escape_from_pool);
    return dwarf;
}

static bool has_section(const struct elf_file *file, const char *name)
{
    struct elf_section section = elf_file_section_named(file, name);
    return section.handle && section.header.sh_type != SHT_NOBITS;
}

static bool has_units(const struct elf_file *file)
{
    return has_section(file, ".debug_info") || has_section(file, ".zdebug_info");
}

bool debug_info_exists(struct locator *locator, const struct mapping *mapping)
{
    struct wanted_file wanted = locator_describe(locator, mapping);
    struct binary binary;
    bool exists = locator_find(locator, &wanted, &binary) &&
                  (has_units(&binary.debug) || has_units(&binary.code));
    locator_close(locator, &binary);
    return exists;
}

static void note_cause(struct debug_info *info, bool has_failed)
{
    info->cause = has_failed && errno ? errno : info->cause;
    errno = 0;
}

/* False if the session has run out of memory. */
static bool report_cause(struct debug_info *info)
{
    locator_report_cause(info->locator, &info->cause);
    return !info->locator->session->catalog->failed;
}

static Dwarf *begin(struct debug_info *info, const struct elf_file *file)
{
    errno = 0;
    Dwarf *dwarf = guarded(dwarf_begin_elf(file->elf, DWARF_C_READ, NULL));
    note_cause(info, !dwarf || elf_errno() != 0);
    return dwarf;
}

/* libdw follows a relative link, but knows nothing of --symfs and does not check what it finds. */
static bool join_common_part(struct debug_info *info)
{
    const char *path;
    const void *id;
    ssize_t length = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &path, &id);
    if (length <= 0)
        return true;
    struct wanted_file wanted = {
        .path = path, .build_id = bytes_of(id, (size_t)length), .is_local = true};
    if (locator_find(info->locator, &wanted, &info->common))
        info->common_dwarf = begin(info, binary_main_file(&info->common));
    if (info->common_dwarf)
        dwarf_setalt(info->dwarf, info->common_dwarf);
    Dwarf *common = guarded(dwarf_getalt(info->dwarf));
    length = common ? dwelf_elf_gnu_build_id(dwarf_getelf(common), &id) : 0;
    if (length > 0 && bytes_equal(wanted.build_id, bytes_of(id, (size_t)length)))
        return true;
    session_warn(info->locator->session,
                 "%s gets no lines: part of its debug information is in %s, which is missing or "
                 "of another build",
                 info->path, path);
    return false;
}

static const struct elf_layout *layout_of(const struct debug_info *info)
{
    return &binary_main_file(&info->binary)->layout;
}

static bool index_units(struct debug_info *info)
{
    if (!ARRAY_EXTEND_TO(&info->units, 1))
        return false;
    Dwarf_CU *position = NULL;
    struct debug_unit unit = {0};
    uint8_t type;
    int status;
    while ((status = dwarf_get_units(info->dwarf, position, &position, NULL, &type, &unit.root,
                                     NULL)) == 0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        unit.is_skeleton = type == DW_UT_skeleton;
        if (!unit_index_entry(&unit.root, layout_of(info), (uint32_t)info->units.count,
                              &info->index) ||
            !ARRAY_PUSH(&info->units, unit))
            return false;
    }
    info->complaint = status < 0 ? dwarf_errmsg(-1) : NULL;
    range_index_sort(&info->index);
    return true;
}

static const struct elf_file *file_of(const struct debug_info *info)
{
    return has_units(&info->binary.debug) ? &info->binary.debug : &info->binary.code;
}

/* libdw reads and inflates every section that has content, also those about variables and macros.
 * This changes only libelf's copy of their headers. */
static void hide_unneeded_sections(const struct elf_file *file)
{
    static const char *const names[] = {".debug_loc",   ".debug_loclists", ".debug_macinfo",
                                        ".debug_macro", ".debug_frame",    ".debug_pubnames"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct elf_section section = elf_file_section_named(file, names[i]);
        section.header.sh_type = SHT_NOBITS;
        if (section.handle)
            gelf_update_shdr(section.handle, &section.header);
    }
}

bool debug_info_is_packed(const struct debug_info *info)
{
    return info->is_packed;
}

static void begin_own_part(struct debug_info *info)
{
    info->is_begun = true;
    info->dwarf = begin(info, file_of(info));
    if (!info->dwarf) {
        info->complaint = dwarf_errmsg(-1);
        return;
    }
    elf_symbols_load(&info->binary, &info->functions);
    note_cause(info, elf_errno() != 0);
    info->cause = symbol_table_failed(&info->functions) ? ENOMEM : info->cause;
}

/* NULL if no unit has the offset. */
static struct debug_unit *unit_at(struct debug_info *info, uint64_t offset, uint64_t *address)
{
    *address = offset + layout_of(info)->base;
    if (!info->is_relative && !elf_layout_address(layout_of(info), offset, address))
        return NULL;
    /* Of the units that have a copy of one function, the linker has kept the first's. */
    uint32_t number = range_index_find(&info->index, *address).lowest;
    return number ? &info->units.items[number] : NULL;
}

/* Common and split parts are left out, since finding them takes the session. False when out of
 * memory. */
static bool prepare(struct debug_info *info)
{
    if (!info->is_begun)
        begin_own_part(info);
    if (!info->dwarf)
        return true;
    const char *path;
    const void *id;
    if (!info->units.count && dwelf_dwarf_gnu_debugaltlink(info->dwarf, &path, &id) <= 0 &&
        !index_units(info))
        return false;
    ARRAY_EACH(offset, &info->expected.of) {
        uint64_t address;
        struct debug_unit *unit = unit_at(info, *offset, &address);
        if (!unit || unit->is_read || unit->is_skeleton)
            continue;
        unit->is_read = true;
        if (!unit_read(unit, &unit->root, layout_of(info)))
            return false;
        /* libdw keeps the unit's lines. */
        dwarf_getsrc_die(&unit->root, address);
        note_cause(info, dwarf_errno() != 0);
    }
    return true;
}

void debug_info_expect(struct debug_info *info, struct offset_list *offsets)
{
    info->expected = *offsets;
    *offsets = (struct offset_list){0};
}

void debug_info_prepare(struct debug_info *info)
{
    if (setjmp(pool_escape) != 0) { /* NOLINT(bugprone-branch-clone): setjmp must stand alone */
        info->cause = ENOMEM;
    } else if (!prepare(info)) {
        info->cause = ENOMEM;
    }
    ARRAY_RELEASE(&info->expected.of);
}

static bool load(struct debug_info *info)
{
    tbt_session *session = info->locator->session;
    if (!info->is_begun)
        begin_own_part(info);
    if (!report_cause(info))
        return false;
    if (!info->dwarf) {
        session_warn(session, "the debug information of %s cannot be read: %s", info->path,
                     info->complaint);
        return false;
    }
    if (setjmp(pool_escape) != 0) {
        session->catalog->failed = true;
        return false;
    }
    bool is_joined = join_common_part(info);
    if (is_joined && !info->units.count && !index_units(info))
        info->cause = ENOMEM;
    if (info->complaint)
        session_warn(session,
                     "the debug information of %s is damaged (%s), so some lines are missing",
                     info->path, info->complaint);
    return report_cause(info) && is_joined;
}

struct debug_info *debug_info_find(struct locator *locator, const struct mapping *mapping)
{
    struct debug_info *info = calloc(1, sizeof *info);
    if (!info) {
        locator->session->catalog->failed = true;
        return NULL;
    }
    struct wanted_file wanted = locator_describe(locator, mapping);
    info->locator = locator;
    info->path = wanted.path;
    info->is_relative = mapping->flags & MAPPING_RELATIVE;
    if (!locator_find(locator, &wanted, &info->binary) || !has_units(file_of(info)) ||
        file_of(info)->header.e_type == ET_REL) {
        debug_info_free(info);
        return NULL;
    }
    hide_unneeded_sections(file_of(info));
    info->is_packed =
        elf_file_section_named(file_of(info), ".debug_info").header.sh_flags & SHF_COMPRESSED;
    return info;
}

bool debug_info_load(struct debug_info *info)
{
    if (!load(info))
        return false;
    elf_file_detach(&info->binary.code);
    elf_file_detach(&info->binary.debug);
    elf_file_detach(&info->common.code);
    elf_file_detach(&info->common.debug);
    return true;
}

void debug_info_free(struct debug_info *info)
{
    if (!info)
        return;
    ARRAY_EACH(unit, &info->units)
        unit_release(unit);
    ARRAY_RELEASE(&info->units);
    ARRAY_RELEASE(&info->index.ranges);
    ARRAY_RELEASE(&info->expected.of);
    symbol_table_release(&info->functions);
    dwarf_end(info->dwarf);
    dwarf_end(info->common_dwarf);
    elf_file_close(&info->binary.code);
    elf_file_close(&info->binary.debug);
    elf_file_close(&info->common.code);
    elf_file_close(&info->common.debug);
    free(info);
}

uint64_t debug_info_size(const struct debug_info *info)
{
    return MAX(info->binary.code.size, info->binary.debug.size) + info->common.code.size +
           info->common.debug.size;
}

/* libdw looks for a split part beside the binary and where it was compiled, and checks its id. */
static bool read_unit(struct debug_info *info, struct debug_unit *unit)
{
    Dwarf_Die split = {0};
    unit->is_read = true;
    locator_check_system(info->locator, false);
    dwarf_cu_info(unit->root.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    if (unit->is_skeleton && split.cu) {
        guarded(dwarf_cu_getdwarf(split.cu));
        return unit_read(unit, &split, layout_of(info));
    }
    locator_check_system(info->locator, true);
    if (unit->is_skeleton && !info->lacks_split_part) {
        Dwarf_Attribute attribute;
        const char *name = dwarf_formstring(dwarf_attr(&unit->root, DW_AT_dwo_name, &attribute));
        name =
            name ? name : dwarf_formstring(dwarf_attr(&unit->root, DW_AT_GNU_dwo_name, &attribute));
        info->lacks_split_part = true;
        session_warn(info->locator->session,
                     "%s lacks some inlined calls: %s is missing or of another build; put the "
                     ".dwo files beside the binary",
                     info->path, name ? name : "a .dwo file");
    }
    return unit_read(unit, &unit->root, layout_of(info));
}

/* The frame's own function, unless it has none, or its call was the last instruction of another. */
static struct symbol function_at(struct debug_info *info, uint64_t offset, uint64_t address,
                                 uint32_t known)
{
    struct catalog *catalog = info->locator->session->catalog;
    const struct symbol *symbol = catalog_symbol(catalog, known);
    while (symbol->outer)
        symbol = catalog_symbol(catalog, symbol->outer);
    if (symbol->name && symbol->start <= offset)
        return *symbol;
    const struct function *function = symbol_table_find(&info->functions, catalog, address);
    if (!function)
        return (struct symbol){.start = ABSENT};
    return (struct symbol){.start = offset - (address - function->start), .name = function->name};
}

static uint32_t resolve(struct debug_info *info, uint64_t offset, uint32_t known)
{
    struct catalog *catalog = info->locator->session->catalog;
    uint64_t address;
    struct debug_unit *unit = unit_at(info, offset, &address);
    if (!unit)
        return 0;
    if (!unit->is_read && !read_unit(info, unit))
        catalog->failed = true;
    if (catalog->failed)
        return 0;
    errno = 0;
    uint32_t symbol =
        unit_resolve(unit, catalog, address, function_at(info, offset, address, known));
    locator_check_system(info->locator, dwarf_errno() != 0);
    return symbol;
}

uint32_t debug_info_resolve(struct debug_info *info, uint64_t offset, uint32_t known)
{
    if (!report_cause(info))
        return 0;
    if (setjmp(pool_escape) == 0)
        return resolve(info, offset, known);
    info->locator->session->catalog->failed = true;
    return 0;
}
