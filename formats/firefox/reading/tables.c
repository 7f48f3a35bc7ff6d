/* Loads a thread's strings, libraries, frames and stacks. Functions, resources, sources and native
 * symbols are needed only until the frames are made. */
#include "formats/firefox/reading/state.h"

#define FLAW_INDEX "a table refers to an entry that does not exist, so some frames are unknown"

struct function_facts {
    uint32_t name; /* string */
    uint32_t file; /* string */
    uint32_t start_line;
    uint32_t resource;
    bool is_script;
    bool matters_to_scripts;
};

struct resource_facts {
    uint32_t name; /* string */
    uint32_t host; /* string */
    uint32_t type;
    uint32_t library;
};

struct native_facts {
    uint64_t address;
    uint32_t name; /* string */
};

struct table_loader {
    struct firefox_reader *firefox;
    ARRAY(uint32_t) sources; /* strings */
    ARRAY(struct resource_facts) resources;
    ARRAY(struct native_facts) natives;
    ARRAY(struct function_facts) functions;
    struct map categories; /* by frame, where only the stacks have them */
    bool lacks_strings;
    bool failed;
};

static struct firefox_rows rows_of(struct firefox_reader *firefox, enum firefox_table_kind kind)
{
    return firefox_rows_of(&firefox->document, firefox->tables.loaded[kind], kind);
}

bool firefox_string(const struct firefox_reader *firefox, struct bytes cell, struct bytes *string)
{
    const struct firefox_tables *tables = &firefox->tables;
    uint32_t index = cell_index(cell);
    *string = bytes_of(NULL, 0);
    if (index >= tables->string_ends.count)
        return false;
    *string = bytes_after(bytes_head(buffer_bytes(&tables->text), tables->string_ends.items[index]),
                          index ? tables->string_ends.items[index - 1] : 0);
    return true;
}

static struct bytes text_in(struct table_loader *loader, struct bytes cell)
{
    struct bytes string;
    if (!firefox_string(loader->firefox, cell, &string) && cell_index(cell) != NO_INDEX)
        loader->lacks_strings = true;
    return bytes_head(string, LIMIT_NAME_LENGTH);
}

static uint32_t string_in(struct table_loader *loader, struct bytes cell)
{
    return catalog_intern(loader->firefox->catalog, text_in(loader, cell));
}

static uint32_t number_or_zero(struct bytes cell)
{
    uint32_t number = cell_index(cell);
    return number == NO_INDEX ? 0 : number;
}

static bool is_true(struct bytes cell)
{
    return words_equal(cell, "true") || words_equal(cell, "1");
}

/* From version 71 for frames, and 75 for functions, one column of flags holds the truth values and
 * says which other cells count. These two put a row back into the earlier form. */
static void apply_frame_flags(struct bytes *cells)
{
    static const unsigned bit_of_cell[MOST_CELLS] = {
        [CELL_ADDRESS] = 2, [CELL_FRAME_LIBRARY] = 2, [CELL_CATEGORY] = 4, [CELL_SUBCATEGORY] = 4,
        [CELL_NATIVE] = 8,  [CELL_LINE] = 16,         [CELL_COLUMN] = 32};
    uint32_t flags = cell_index(cells[CELL_FRAME_FLAGS]);
    if (flags == NO_INDEX)
        return;
    cells[CELL_INLINE_DEPTH] = bytes_of(flags & 1 ? "1" : "0", 1);
    for (size_t cell = 0; cell < MOST_CELLS; cell++)
        cells[cell].length = bit_of_cell[cell] & ~flags ? 0 : cells[cell].length;
}

static void apply_function_flags(struct bytes *cells)
{
    static const unsigned bit_of_cell[MOST_CELLS] = {
        [CELL_RESOURCE] = 4, [CELL_SOURCE] = 8, [CELL_START_LINE] = 16};
    uint32_t flags = cell_index(cells[CELL_FUNCTION_FLAGS]);
    if (flags == NO_INDEX)
        return;
    cells[CELL_IS_SCRIPT] = bytes_of(flags & 1 ? "1" : "0", 1);
    cells[CELL_MATTERS] = bytes_of(flags & 2 ? "1" : "0", 1);
    for (size_t cell = 0; cell < MOST_CELLS; cell++)
        cells[cell].length = bit_of_cell[cell] & ~flags ? 0 : cells[cell].length;
}

static void load_strings(struct firefox_reader *firefox)
{
    struct firefox_tables *tables = &firefox->tables;
    tables->text.length = tables->string_ends.count = 0;
    for (struct firefox_rows rows = rows_of(firefox, TABLE_STRINGS); firefox_rows_next(&rows);) {
        if (json_is_string(rows.cells[CELL_DATA]))
            json_put_text(&tables->text, rows.cells[CELL_DATA]);
        firefox->catalog->failed |=
            tables->text.failed || !ARRAY_PUSH(&tables->string_ends, tables->text.length);
    }
}

/* On Linux, a library's code id is its build id. */
static uint32_t module_of_library(struct firefox_reader *firefox, struct bytes text, uint32_t name)
{
    uint32_t path = firefox_intern(firefox, json_member(text, "path"));
    struct module module = {.path = path ? path : name};
    struct bytes id = json_member(text, "codeId");
    firefox->scratch.length = 0;
    if (json_is_string(id) && id.length % 2 == 0)
        buffer_put_unhexed(&firefox->scratch, json_unquoted(id));
    module.build_id = catalog_intern(firefox->catalog, buffer_bytes(&firefox->scratch));
    return module.path ? catalog_intern_module(firefox->catalog, module) : 0;
}

static int compare_libraries(const void *left, const void *right)
{
    const struct firefox_library *one = left;
    const struct firefox_library *other = right;
    return one->start != other->start ? COMPARE(one->start, other->start)
                                      : COMPARE(one->text, other->text);
}

static void load_libraries(struct firefox_reader *firefox)
{
    static const char *const places[] = {"start", "end", "offset", NULL};
    struct firefox_tables *tables = &firefox->tables;
    struct buffer *out = &firefox->data;
    tables->libraries.count = 0;
    for (struct firefox_rows rows = rows_of(firefox, TABLE_LIBRARIES); firefox_rows_next(&rows);) {
        struct bytes text = rows.cells[CELL_DATA];
        struct firefox_library library = {
            .start = cell_number(json_member(text, "start")),
            .end = cell_number(json_member(text, "end")),
            .offset = number_or_zero(json_member(text, "offset")),
            .name = firefox_intern(firefox, json_member(text, "name")),
        };
        library.end = library.end == ABSENT ? 0 : library.end;
        library.module = module_of_library(firefox, text, library.name);
        struct json json = json_over(text);
        out->length = 0;
        buffer_put_u8(out, '{');
        for (struct bytes key, value; json_next_member(&json, &key, &value);) {
            if (firefox_key_is_among(key, places))
                continue;
            firefox_put_key(out, key);
            json_put_compact(out, value);
        }
        buffer_put_u8(out, '}');
        library.text = catalog_intern(firefox->catalog, buffer_bytes(out));
        firefox->catalog->failed |= !ARRAY_PUSH(&tables->libraries, library);
    }
    if (firefox_table_has(tables->loaded[TABLE_FRAMES], CELL_LOCATION))
        ARRAY_SORT(&tables->libraries, compare_libraries);
}

static void load_functions(struct table_loader *loader)
{
    struct firefox_reader *firefox = loader->firefox;
    struct firefox_rows rows = rows_of(firefox, TABLE_SOURCES);
    const struct bytes *cells = rows.cells;
    /* Gecko's sources hold their names themselves, and its frames need none of them. */
    while (firefox->tables.loaded[TABLE_FUNCTIONS] && firefox_rows_next(&rows))
        loader->failed |= !ARRAY_PUSH(&loader->sources, string_in(loader, cells[CELL_NAME]));
    for (rows = rows_of(firefox, TABLE_RESOURCES); firefox_rows_next(&rows);) {
        struct resource_facts resource = {.name = string_in(loader, cells[CELL_NAME]),
                                          .type = cell_index(cells[CELL_TYPE]),
                                          .library = cell_index(cells[CELL_LIBRARY])};
        resource.host = string_in(loader, cells[CELL_HOST]);
        loader->failed |= !ARRAY_PUSH(&loader->resources, resource);
    }
    for (rows = rows_of(firefox, TABLE_NATIVES); firefox_rows_next(&rows);) {
        struct native_facts native = {cell_number(cells[CELL_NATIVE_ADDRESS]),
                                      string_in(loader, cells[CELL_NAME])};
        loader->failed |= !ARRAY_PUSH(&loader->natives, native);
    }
    for (rows = rows_of(firefox, TABLE_FUNCTIONS); firefox_rows_next(&rows);) {
        apply_function_flags(rows.cells);
        struct function_facts function = {.name = string_in(loader, cells[CELL_NAME]),
                                          .start_line = number_or_zero(cells[CELL_START_LINE]),
                                          .resource = cell_index(cells[CELL_RESOURCE]),
                                          .is_script = is_true(cells[CELL_IS_SCRIPT]),
                                          .matters_to_scripts = is_true(cells[CELL_MATTERS])};
        uint32_t source = cell_index(cells[CELL_SOURCE]);
        function.file = source < loader->sources.count ? loader->sources.items[source]
                                                       : string_in(loader, cells[CELL_FILE]);
        loader->failed |= !ARRAY_PUSH(&loader->functions, function);
    }
}

static bool is_address(struct bytes name)
{
    uint64_t address;
    return bytes_start_with(name, "0x") && word_as_hex(bytes_after(name, 2), &address);
}

static void describe_processed(struct table_loader *loader, const struct bytes *cells,
                               struct frame_facts *facts)
{
    struct firefox_reader *firefox = loader->firefox;
    uint32_t number = cell_index(cells[CELL_FUNCTION]);
    struct function_facts function = {.resource = NO_INDEX};
    if (number < loader->functions.count)
        function = loader->functions.items[number];
    else
        firefox_flaw(firefox, FLAW_INDEX);
    facts->symbol.name = function.name;
    facts->symbol.file = function.file;
    facts->symbol.start_line = function.start_line;
    facts->style.is_script = function.is_script;
    facts->style.matters_to_scripts = function.matters_to_scripts;
    facts->address = cell_number(cells[CELL_ADDRESS]);

    uint32_t library = cell_index(cells[CELL_FRAME_LIBRARY]);
    if (function.resource < loader->resources.count) {
        const struct resource_facts *resource = &loader->resources.items[function.resource];
        facts->style.resource_name = resource->name;
        facts->style.resource_host = resource->host;
        facts->style.resource_type = resource->type;
        library = library == NO_INDEX ? resource->library : library;
        if (library == NO_INDEX && resource->type == 1 && resource->name)
            facts->module =
                catalog_intern_module(firefox->catalog, (struct module){.path = resource->name});
    }
    if (library < firefox->tables.libraries.count)
        facts->library = &firefox->tables.libraries.items[library];
    if (facts->library && facts->library->module && facts->address != ABSENT &&
        is_address(catalog_bytes(firefox->catalog, function.name)))
        facts->symbol.name = 0;

    uint32_t native = cell_index(cells[CELL_NATIVE]);
    if (native < loader->natives.count && !facts->style.inline_depth && facts->library) {
        facts->symbol.start = loader->natives.items[native].address;
        facts->symbol.system_name = loader->natives.items[native].name;
    }
}

static struct loose_frame make_frame(struct firefox_reader *firefox, struct frame_facts *facts)
{
    struct catalog *catalog = firefox->catalog;
    struct loose_frame frame = {.address = facts->address, .module = facts->module};
    if (facts->library) {
        frame.module = facts->library->module;
        frame.flags = MAPPING_RELATIVE;
        facts->style.library =
            firefox_add_note(firefox, NOTE_LIBRARY, catalog_bytes(catalog, facts->library->text));
        if (!facts->style.resource_name) {
            facts->style.resource_name = facts->library->name;
            facts->style.resource_type = 1;
        }
    }
    if (facts->symbol.name)
        frame.symbol = catalog_intern_symbol(catalog, facts->symbol);
    firefox->data.length = 0;
    frame_style_put(&firefox->data, catalog, &facts->style);
    frame.flags |= firefox_add_note(firefox, NOTE_STYLE, buffer_bytes(&firefox->data))
                   << MAPPING_STYLE_SHIFT;
    return frame;
}

static void load_frames(struct table_loader *loader)
{
    struct firefox_reader *firefox = loader->firefox;
    firefox->tables.frames.count = 0;
    for (struct firefox_rows rows = rows_of(firefox, TABLE_FRAMES); firefox_rows_next(&rows);) {
        apply_frame_flags(rows.cells);
        const struct bytes *cells = rows.cells;
        uint64_t window = cell_number(cells[CELL_WINDOW]);
        struct frame_facts facts = {
            .address = ABSENT,
            .symbol = {.start = ABSENT,
                       .line = number_or_zero(cells[CELL_LINE]),
                       .column = number_or_zero(cells[CELL_COLUMN])},
            .style = {.category = cell_index(cells[CELL_CATEGORY]),
                      .subcategory = cell_index(cells[CELL_SUBCATEGORY]),
                      .inline_depth = number_or_zero(cells[CELL_INLINE_DEPTH]),
                      .resource_type = NO_INDEX,
                      .implementation = string_in(loader, cells[CELL_IMPLEMENTATION]),
                      .window = window == ABSENT ? 0 : window,
                      .matters_to_scripts = is_true(cells[CELL_FRAME_MATTERS])},
        };
        const struct map_entry *category = map_find(&loader->categories, rows.taken - 1, 0);
        if (category) {
            facts.style.category = (uint32_t)(category->value >> 32);
            facts.style.subcategory = (uint32_t)category->value;
        }
        if (firefox_table_has(rows.table, CELL_LOCATION))
            firefox_parse_location(firefox, text_in(loader, cells[CELL_LOCATION]), &facts);
        else
            describe_processed(loader, cells, &facts);
        loader->failed |= !ARRAY_PUSH(&firefox->tables.frames, make_frame(firefox, &facts));
    }
}

/* Until the stacks are used, `node` holds their depth. */
static void load_stacks(struct table_loader *loader)
{
    struct firefox_reader *firefox = loader->firefox;
    struct firefox_tables *tables = &firefox->tables;
    bool has_categories = !firefox_table_has(tables->loaded[TABLE_FRAMES], CELL_CATEGORY) &&
                          firefox_table_has(tables->loaded[TABLE_STACKS], CELL_STACK_CATEGORY);
    tables->stacks.count = 0;
    for (struct firefox_rows rows = rows_of(firefox, TABLE_STACKS); firefox_rows_next(&rows);) {
        const struct bytes *cells = rows.cells;
        uint32_t number = (uint32_t)tables->stacks.count;
        struct firefox_stack stack = {.caller = cell_index(cells[CELL_PREFIX]),
                                      .frame = cell_index(cells[CELL_FRAME]),
                                      .node = 1};
        uint32_t offset = cell_index(cells[CELL_PREFIX_OFFSET]);
        bool is_root = offset == 0 || words_equal(cells[CELL_PREFIX], "null") ||
                       words_equal(cells[CELL_PREFIX], "-1");
        if (offset && offset <= number)
            stack.caller = number - offset;
        if (stack.caller < number && tables->stacks.items[stack.caller].node < LIMIT_STACK_DEPTH) {
            stack.node += tables->stacks.items[stack.caller].node;
        } else {
            stack.caller = NO_INDEX;
            if (!is_root)
                firefox_flaw(firefox, "a stack's caller is missing or too deep, so it ends there");
        }
        if (has_categories)
            loader->failed |= !map_set(&loader->categories, stack.frame, 0,
                                       (uint64_t)cell_index(cells[CELL_STACK_CATEGORY]) << 32 |
                                           cell_index(cells[CELL_STACK_SUBCATEGORY]));
        loader->failed |= number == NO_INDEX || !ARRAY_PUSH(&tables->stacks, stack);
    }
}

/* True if strings were asked for that the thread lacks. */
static bool load_frames_and_stacks(struct firefox_reader *firefox)
{
    struct table_loader loader = {.firefox = firefox};
    load_stacks(&loader);
    load_functions(&loader);
    load_frames(&loader);
    firefox->catalog->failed |= loader.failed;
    ARRAY_RELEASE(&loader.sources);
    ARRAY_RELEASE(&loader.resources);
    ARRAY_RELEASE(&loader.natives);
    ARRAY_RELEASE(&loader.functions);
    map_release(&loader.categories);
    return loader.lacks_strings;
}

void firefox_load_tables(struct firefox_reader *firefox, const struct firefox_owner *thread)
{
    struct firefox_tables *tables = &firefox->tables;
    const struct firefox_owner *process = &firefox->document.processes.items[thread->process];
    unsigned changed = 0;
    for (enum firefox_table_kind kind = TABLE_STACKS; kind < TABLE_PAGES; kind++) {
        const struct firefox_table *table =
            thread->tables[kind] ? thread->tables[kind] : process->tables[kind];
        changed |= (unsigned)(table != tables->loaded[kind]) << kind;
        tables->loaded[kind] = table;
    }
    if (changed & 1U << TABLE_STRINGS)
        load_strings(firefox);
    if (changed & 1U << TABLE_LIBRARIES)
        load_libraries(firefox);
    if (!changed || !load_frames_and_stacks(firefox))
        return;
    firefox_flaw(firefox, "strings are missing from a table, so its functions' names are unknown");
    /* A list that is whole and still too short has lost some in its middle: the rest have moved. */
    if (tables->string_ends.count && tables->loaded[TABLE_STRINGS]->is_whole) {
        tables->string_ends.count = 0;
        load_frames_and_stacks(firefox);
    }
}

void firefox_tables_release(struct firefox_tables *tables)
{
    buffer_release(&tables->text);
    ARRAY_RELEASE(&tables->string_ends);
    ARRAY_RELEASE(&tables->libraries);
    ARRAY_RELEASE(&tables->frames);
    ARRAY_RELEASE(&tables->stacks);
}
