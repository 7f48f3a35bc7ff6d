/* Walks a unit's entries once, and answers from an index of their ranges and from its lines. */
#include "libtrace/stages/lines/unit.h"

#include <dwarf.h>

#include "libtrace/base/limits.h"
#include "libtrace/model/label.h"
#include "libtrace/stages/symbols/demangle.h"

enum {
    MOST_ENTRY_DEPTH = 1024
};

void unit_release(struct debug_unit *unit)
{
    ARRAY_RELEASE(&unit->scopes);
    ARRAY_RELEASE(&unit->index.ranges);
    ARRAY_RELEASE(&unit->paths);
    ARRAY_RELEASE(&unit->visits);
    ARRAY_RELEASE(&unit->calls);
}

/* Code that the linker has discarded is said to start at 0 or 1, or at the highest address. */
static bool is_in_code(const struct elf_layout *layout, uint64_t address)
{
    for (size_t i = 0; i < layout->count; i++) {
        if (address - layout->segments[i].address < layout->segments[i].size)
            return address > 1;
    }
    return false;
}

bool unit_index_entry(Dwarf_Die *entry, const struct elf_layout *layout, uint32_t owner,
                      struct range_index *index)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        if (start < end && is_in_code(layout, start) &&
            !ARRAY_PUSH(&index->ranges, (struct code_range){start, end, .owner = owner}))
            return false;
    }
    return true;
}

/* Makes a scope of an entry that has code, and sets `*inner` to the one that its children lie in.
 */
static bool take_entry(struct debug_unit *unit, struct entry_visit *visit,
                       const struct elf_layout *layout, uint32_t *inner)
{
    int tag = dwarf_tag(&visit->entry);
    bool is_call = tag == DW_TAG_inlined_subroutine && visit->scope;
    *inner = tag == DW_TAG_subprogram ? 0 : visit->scope;
    if (tag != DW_TAG_subprogram && !is_call)
        return true;
    size_t ranges_before = unit->index.ranges.count;
    if (!unit_index_entry(&visit->entry, layout, (uint32_t)unit->scopes.count, &unit->index))
        return false;
    if (!is_call && unit->index.ranges.count == ranges_before)
        return true;
    struct code_scope scope = {.entry = visit->entry, .outer = *inner};
    *inner = (uint32_t)unit->scopes.count;
    return ARRAY_PUSH(&unit->scopes, scope);
}

/* Goes up until an entry has a sibling. A zero byte ends each list of children, and their parent's
 * sibling follows it. Without that, libdw would pass over all of them again, at each level. */
static void visit_next_sibling(struct debug_unit *unit)
{
    for (uint8_t *end = NULL; unit->visits.count; unit->visits.count--) {
        Dwarf_Die *entry = &ARRAY_LAST(&unit->visits)->entry;
        Dwarf_Die next = {0};
        bool follows_end = end &&
                           dwarf_die_addr_die(dwarf_cu_getdwarf(entry->cu), end + 1, &next) &&
                           next.cu == entry->cu;
        int status = follows_end ? end[1] == 0 : dwarf_siblingof(entry, &next);
        if (status == 0) {
            *entry = next;
            return;
        }
        end = next.addr;
        end = status > 0 && end && *end == 0 ? end : NULL;
    }
}

bool unit_read(struct debug_unit *unit, Dwarf_Die *tree, const struct elf_layout *layout)
{
    struct entry_visit child = {0};
    if (!ARRAY_EXTEND_TO(&unit->scopes, 1) ||
        (dwarf_child(tree, &child.entry) == 0 && !ARRAY_PUSH(&unit->visits, child)))
        return false;
    while (unit->visits.count) {
        struct entry_visit *visit = ARRAY_LAST(&unit->visits);
        if (!take_entry(unit, visit, layout, &child.scope))
            return false;
        bool descends =
            unit->visits.count < MOST_ENTRY_DEPTH && dwarf_child(&visit->entry, &child.entry) == 0;
        if (descends && !ARRAY_PUSH(&unit->visits, child))
            return false;
        if (!descends)
            visit_next_sibling(unit);
    }
    range_index_sort(&unit->index);
    return true;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

/* UINT32_MAX if there is none. */
static uint32_t number_of(Dwarf_Attribute *attribute)
{
    Dwarf_Word number;
    return dwarf_formudata(attribute, &number) == 0 ? (uint32_t)MIN(number, UINT32_MAX)
                                                    : UINT32_MAX;
}

static uint32_t line_of(Dwarf_Attribute *attribute)
{
    uint32_t line = number_of(attribute);
    return line == UINT32_MAX ? 0 : line;
}

static void name_scope(struct code_scope *scope, struct catalog *catalog)
{
    static const unsigned spellings[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    const char *name = NULL;
    for (size_t i = 0; i < COUNT_OF(spellings) && !name; i++)
        name = text_of(&scope->entry, spellings[i]);
    scope->name = demangle_and_intern(catalog, name && *name ? name : UNKNOWN_LABEL);
    Dwarf_Attribute attribute;
    scope->start_line = line_of(dwarf_attr_integrate(&scope->entry, DW_AT_decl_line, &attribute));
}

/* libdw joins a file to its directory, which may still count from that of the compilation. */
static uint32_t intern_path(struct debug_unit *unit, struct catalog *catalog, const char *file)
{
    const char *directory = text_of(&unit->root, DW_AT_comp_dir);
    size_t length = directory ? strlen(directory) : 0;
    struct buffer path = {0};
    if (length && file[0] != '/' && (strncmp(file, directory, length) != 0 || file[length] != '/'))
        buffer_printf(&path, "%s%s", directory, directory[length - 1] == '/' ? "" : "/");
    buffer_put_text(&path, file);
    uint32_t string = catalog_intern(catalog, bytes_head(buffer_bytes(&path), LIMIT_NAME_LENGTH));
    catalog->failed |= path.failed;
    buffer_release(&path);
    return string;
}

/* A split unit's numbers, too, are those of the root's table. */
static uint32_t path_of(struct debug_unit *unit, struct catalog *catalog, size_t number)
{
    Dwarf_Files *files;
    size_t count;
    if (dwarf_getsrcfiles(&unit->root, &files, &count) != 0 || number >= count)
        return 0;
    if (!ARRAY_EXTEND_TO(&unit->paths, count)) {
        catalog->failed = true;
        return 0;
    }
    uint32_t *path = &unit->paths.items[number];
    const char *file = *path ? NULL : dwarf_filesrc(files, number, NULL, NULL);
    /* Before DWARF 5 the number 0 means no file, and libdw has this for it. */
    if (file && strcmp(file, "???") != 0)
        *path = intern_path(unit, catalog, file);
    return *path;
}

static void find_line(struct debug_unit *unit, struct catalog *catalog, uint64_t address,
                      struct symbol *symbol)
{
    Dwarf_Line *row = dwarf_getsrc_die(&unit->root, address);
    Dwarf_Files *files;
    size_t file;
    int line;
    if (row && dwarf_lineno(row, &line) == 0 && dwarf_line_file(row, &files, &file) == 0) {
        symbol->file = path_of(unit, catalog, file);
        symbol->line = (uint32_t)MAX(line, 0);
    }
}

uint32_t unit_resolve(struct debug_unit *unit, struct catalog *catalog, uint64_t address,
                      struct symbol function)
{
    struct symbol call = {.start = ABSENT, .flags = SYMBOL_FROM_DWARF};
    find_line(unit, catalog, address, &call);
    uint32_t number = range_index_find(&unit->index, address).highest;
    if (!number && !(call.file && function.name))
        return 0;

    /* Each inlined call says where in the next one out it was made. */
    unit->calls.count = 0;
    while (number) {
        struct code_scope *scope = &unit->scopes.items[number];
        if (!scope->name)
            name_scope(scope, catalog);
        call.name = scope->name;
        call.start_line = scope->start_line;
        number = scope->outer;
        if (!number)
            break;
        catalog->failed |= !ARRAY_PUSH(&unit->calls, call);
        Dwarf_Attribute attribute;
        call.line = line_of(dwarf_attr(&scope->entry, DW_AT_call_line, &attribute));
        call.file = path_of(unit, catalog,
                            number_of(dwarf_attr(&scope->entry, DW_AT_call_file, &attribute)));
    }
    call.start = function.start;
    call.name = function.name ? function.name : call.name;
    uint32_t symbol = catalog_intern_symbol(catalog, call);
    while (unit->calls.count) {
        call = unit->calls.items[--unit->calls.count];
        call.outer = symbol;
        symbol = catalog_intern_symbol(catalog, call);
    }
    return symbol;
}
