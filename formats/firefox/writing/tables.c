/* Writes a thread's tables, each with only what the thread uses. */
#include "formats/firefox/writing/state.h"
#include "libtrace/base/escape.h"
#include "libtrace/model/label.h"

static bool subset_has(const struct subset *subset, uint32_t member)
{
    return member < subset->numbers.count && subset->numbers.items[member];
}

void subset_release(struct subset *subset)
{
    ARRAY_RELEASE(&subset->members);
    ARRAY_RELEASE(&subset->numbers);
}

static void subset_clear(struct subset *subset)
{
    while (subset->members.count)
        subset->numbers.items[subset->members.items[--subset->members.count]] = 0;
}

uint32_t subset_add(struct firefox_writer *firefox, struct subset *subset, uint32_t member)
{
    if (subset_has(subset, member))
        return subset->numbers.items[member] - 1;
    if (!ARRAY_EXTEND_TO(&subset->numbers, (size_t)member + 1) ||
        !ARRAY_PUSH(&subset->members, member)) {
        out_of(firefox)->failed = true;
        return 0;
    }
    subset->numbers.items[member] = (uint32_t)subset->members.count;
    return subset->numbers.items[member] - 1;
}

/* `none` stands for the member 0. */
static void put_number_in(struct firefox_writer *firefox, struct subset *subset, uint32_t member,
                          const char *none)
{
    if (member)
        buffer_put_decimal(out_of(firefox), subset_add(firefox, subset, member));
    else
        buffer_put_text(out_of(firefox), none);
}

static void put_unless(struct firefox_writer *firefox, uint64_t number, uint64_t absent,
                       const char *none)
{
    if (number != absent)
        buffer_put_decimal(out_of(firefox), number);
    else
        buffer_put_text(out_of(firefox), none);
}

void firefox_put_string(struct firefox_writer *firefox, uint32_t string)
{
    put_number_in(firefox, &firefox->strings, string, "null");
}

/* The profiler wants a stack's callers to come before it. */
void firefox_put_stack(struct firefox_writer *firefox, uint32_t node)
{
    for (uint32_t step = node; step && !subset_has(&firefox->stacks, step);
         step = firefox->base.tree.nodes.items[step].caller)
        out_of(firefox)->failed |= !ARRAY_PUSH(&firefox->path, step);
    while (firefox->path.count)
        subset_add(firefox, &firefox->stacks, firefox->path.items[--firefox->path.count]);
    put_number_in(firefox, &firefox->stacks, node, "null");
}

static const struct call_site *site_at(const struct firefox_writer *firefox, uint32_t site)
{
    return &firefox->base.tree.sites.of.items[site];
}

static const struct symbol *symbol_at(const struct firefox_writer *firefox, uint32_t site)
{
    return catalog_symbol(catalog_of(firefox), site_at(firefox, site)->symbol);
}

/* Markers bring further mappings, so this comes after them. */
static bool load_styles(struct firefox_writer *firefox)
{
    struct catalog *catalog = catalog_of(firefox);
    const struct sites *sites = &firefox->base.tree.sites;
    while (firefox->styles.count < sites->mappings.count) {
        const struct mapping *mapping = &sites->mappings.items[firefox->styles.count];
        struct frame_style style = frame_style_of(
            catalog, firefox_note(catalog, mapping->run, NOTE_STYLE, mapping_style(mapping)));
        style.category = firefox_category(firefox, mapping->run, style.category);
        style.library = firefox_library(firefox, mapping->run, style.library);
        if (!ARRAY_PUSH(&firefox->styles, style))
            return false;
    }
    return true;
}

/* The frames of other formats get a category by their mode, and their module as the resource. */
static struct frame_style style_at(struct firefox_writer *firefox, uint32_t number)
{
    const struct call_site *site = site_at(firefox, number);
    struct frame_style style = firefox->styles.items[site->mapping];
    if (!site->mapping && firefox->user_category != NO_INDEX)
        style.category = firefox->user_category + site->is_kernel;
    if (style.category == NO_INDEX)
        style.subcategory = NO_INDEX;
    else if (style.subcategory == NO_INDEX)
        style.subcategory = 0;
    return style;
}

static uint32_t first_site(struct firefox_writer *firefox, uint32_t site,
                           const struct subset *table, uint64_t first, uint64_t second)
{
    uint64_t kind = table == &firefox->functions ? 1 : table == &firefox->resources ? 2 : 3;
    struct map_entry *entry = map_entry(&firefox->firsts, first, hash_pair(second, kind));
    out_of(firefox)->failed |= !entry;
    if (entry && !entry->value)
        entry->value = site;
    return entry ? (uint32_t)entry->value : 0;
}

static uint32_t resource_site(struct firefox_writer *firefox, uint32_t site)
{
    struct frame_style style = style_at(firefox, site);
    uint32_t module = site_at(firefox, site)->module;
    if (!style.resource_name && !module)
        return 0;
    return first_site(
        firefox, site, &firefox->resources, (uint64_t)style.resource_name << 32 | module,
        hash_pair((uint64_t)style.resource_host << 32 | style.resource_type, style.library));
}

/* A carrier's frame without a name is called by its address, until the profiler finds one. */
static uint32_t name_at(struct firefox_writer *firefox, uint32_t number)
{
    const struct call_site *site = site_at(firefox, number);
    if (!site->mapping || site->symbol || site->address == ABSENT)
        return site->label;
    struct buffer name = {0};
    buffer_put_text(&name, "0x");
    buffer_put_hex(&name, site->address);
    uint32_t string = catalog_intern(catalog_of(firefox), buffer_bytes(&name));
    out_of(firefox)->failed |= name.failed;
    buffer_release(&name);
    return string;
}

/* A column has a function that prints a member's cell, or the same text in every row. */
struct table_column {
    const char *key;
    const char *text;
    void (*put)(struct firefox_writer *firefox, uint32_t member);
};

static void put_caller(struct firefox_writer *firefox, uint32_t node)
{
    put_number_in(firefox, &firefox->stacks, firefox->base.tree.nodes.items[node].caller, "null");
}

static void put_frame(struct firefox_writer *firefox, uint32_t node)
{
    put_number_in(firefox, &firefox->frames, firefox->base.tree.nodes.items[node].site, "null");
}

/* A stack whose frame has no category has its caller's. */
static bool inherit_categories(struct firefox_writer *firefox)
{
    firefox->stack_styles.count = 0;
    ARRAY_EACH(member, &firefox->stacks.members) {
        struct call_node node = firefox->base.tree.nodes.items[*member];
        if (node.caller && style_at(firefox, node.site).category == NO_INDEX)
            node.site = firefox->stack_styles.items[firefox->stacks.numbers.items[node.caller] - 1];
        if (!ARRAY_PUSH(&firefox->stack_styles, node.site))
            return false;
    }
    return true;
}

static struct frame_style style_of_stack(struct firefox_writer *firefox, uint32_t node)
{
    return style_at(firefox, firefox->stack_styles.items[firefox->stacks.numbers.items[node] - 1]);
}

static void put_stack_category(struct firefox_writer *firefox, uint32_t node)
{
    uint32_t category = style_of_stack(firefox, node).category;
    buffer_put_decimal(out_of(firefox),
                       category == NO_INDEX ? firefox->default_category : category);
}

static void put_stack_subcategory(struct firefox_writer *firefox, uint32_t node)
{
    put_unless(firefox, style_of_stack(firefox, node).subcategory, NO_INDEX, "0");
}

static void put_function(struct firefox_writer *firefox, uint32_t site)
{
    if (site_at(firefox, site)->mapping || site_at(firefox, site)->symbol) {
        struct frame_style style = style_at(firefox, site);
        uint64_t name = (uint64_t)name_at(firefox, site) << 32 | site_at(firefox, site)->file;
        uint64_t place =
            (uint64_t)resource_site(firefox, site) << 32 | symbol_at(firefox, site)->start_line;
        site = first_site(firefox, site, &firefox->functions, name,
                          hash_pair(place, 2U * style.is_script + style.matters_to_scripts));
    }
    put_number_in(firefox, &firefox->functions, site, "null");
}

static void put_native(struct firefox_writer *firefox, uint32_t site)
{
    uint64_t start = symbol_at(firefox, site)->start;
    uint32_t library = style_at(firefox, site).library;
    bool has_one = site_at(firefox, site)->symbol && start != ABSENT && library != NO_INDEX;
    put_number_in(firefox, &firefox->natives,
                  has_one ? first_site(firefox, site, &firefox->natives, start, library) : 0,
                  "null");
}

static void put_resource_name(struct firefox_writer *firefox, uint32_t site)
{
    struct catalog *catalog = catalog_of(firefox);
    uint32_t name = style_at(firefox, site).resource_name;
    if (!name)
        name = catalog_intern(catalog, module_base_name(catalog, site_at(firefox, site)->module));
    buffer_put_decimal(out_of(firefox), subset_add(firefox, &firefox->strings, name));
}

static void put_text(struct firefox_writer *firefox, uint32_t string)
{
    escape_json(out_of(firefox), catalog_bytes(catalog_of(firefox), string));
}

static uint32_t inline_depth_at(struct firefox_writer *firefox, uint32_t site)
{
    uint32_t depth = style_at(firefox, site).inline_depth;
    for (const struct symbol *call = symbol_at(firefox, site); call->outer; depth++)
        call = catalog_symbol(catalog_of(firefox), call->outer);
    return depth;
}

/* The cells that are one expression of a site. */
#define CELL(name, call)                                            \
    static void name(struct firefox_writer *firefox, uint32_t site) \
    {                                                               \
        call;                                                       \
    }
#define STYLE style_at(firefox, site)
#define SYMBOL symbol_at(firefox, site)
#define SITE site_at(firefox, site)

/* clang-format off */
CELL(put_category, put_unless(firefox, STYLE.category, NO_INDEX, "null"))
CELL(put_subcategory, put_unless(firefox, STYLE.subcategory, NO_INDEX, "null"))
CELL(put_address, put_unless(firefox, SITE->mapping ? SITE->address : ABSENT, ABSENT, "-1"))
CELL(put_inline_depth, buffer_put_decimal(out_of(firefox), inline_depth_at(firefox, site)))
CELL(put_window, buffer_put_decimal(out_of(firefox), STYLE.window))
CELL(put_implementation, firefox_put_string(firefox, STYLE.implementation))
CELL(put_line, put_unless(firefox, SYMBOL->line, 0, "null"))
CELL(put_line_column, put_unless(firefox, SYMBOL->column, 0, "null"))
CELL(put_name, firefox_put_string(firefox, name_at(firefox, site)))
CELL(put_resource, put_number_in(firefox, &firefox->resources, resource_site(firefox, site), "-1"))
CELL(put_file, firefox_put_string(firefox, SITE->file))
CELL(put_is_script, buffer_put_text(out_of(firefox), STYLE.is_script ? "true" : "false"))
CELL(put_matters, buffer_put_text(out_of(firefox), STYLE.matters_to_scripts ? "true" : "false"))
CELL(put_start_line, put_unless(firefox, SYMBOL->start_line, 0, "null"))
CELL(put_library, put_unless(firefox, STYLE.library, NO_INDEX, "null"))
CELL(put_host, firefox_put_string(firefox, STYLE.resource_host))
CELL(put_type, put_unless(firefox, STYLE.resource_type, NO_INDEX, "1"))
CELL(put_native_address, buffer_put_decimal(out_of(firefox), SYMBOL->start))
CELL(put_native_name,
     firefox_put_string(firefox, SYMBOL->system_name ? SYMBOL->system_name : SITE->label))
/* clang-format on */

static tbt_status put_column(struct firefox_writer *firefox, const struct subset *rows,
                             const struct table_column *column)
{
    struct buffer *out = out_of(firefox);
    buffer_printf(out, ",\"%s\":[", column->key);
    for (size_t row = 0; row < rows->members.count; row++) {
        buffer_put_text(out, row ? "," : "");
        if (column->put)
            column->put(firefox, rows->members.items[row]);
        else
            buffer_put_text(out, column->text);
        TRY(output_drain(firefox->base.base.output));
    }
    buffer_put_u8(out, ']');
    return TBT_OK;
}

static tbt_status put_table(struct firefox_writer *firefox, const char *key, struct subset *rows,
                            const struct table_column *columns)
{
    buffer_printf(out_of(firefox), ",\n\"%s\":{\"length\":%zu", key, rows->members.count);
    for (; columns->key; columns++)
        TRY(put_column(firefox, rows, columns));
    buffer_put_u8(out_of(firefox), '}');
    subset_clear(rows);
    return TBT_OK;
}

/* Each table's cells fill the subsets of the tables after it. */
tbt_status firefox_put_tables(struct firefox_writer *firefox)
{
    static const struct table_column stacks[] = {
        {"prefix", .put = put_caller},
        {"frame", .put = put_frame},
        {"category", .put = put_stack_category},
        {"subcategory", .put = put_stack_subcategory},
        {0},
    };
    static const struct table_column frames[] = {
        {"func", .put = put_function},
        {"category", .put = put_category},
        {"subcategory", .put = put_subcategory},
        {"address", .put = put_address},
        {"inlineDepth", .put = put_inline_depth},
        {"nativeSymbol", .put = put_native},
        {"innerWindowID", .put = put_window},
        {"implementation", .put = put_implementation},
        {"line", .put = put_line},
        {"column", .put = put_line_column},
        {0},
    };
    static const struct table_column functions[] = {
        {"name", .put = put_name},
        {"resource", .put = put_resource},
        {"fileName", .put = put_file},
        {"isJS", .put = put_is_script},
        {"relevantForJS", .put = put_matters},
        {"lineNumber", .put = put_start_line},
        {"columnNumber", .text = "null"},
        {0},
    };
    static const struct table_column resources[] = {
        {"name", .put = put_resource_name},
        {"lib", .put = put_library},
        {"host", .put = put_host},
        {"type", .put = put_type},
        {0},
    };
    static const struct table_column natives[] = {
        {"libIndex", .put = put_library},
        {"address", .put = put_native_address},
        {"name", .put = put_native_name},
        {"functionSize", .text = "null"},
        {0},
    };
    if (out_of(firefox)->failed || !load_styles(firefox) || !inherit_categories(firefox))
        return session_out_of_memory(firefox->base.base.session);
    TRY(put_table(firefox, "stackTable", &firefox->stacks, stacks));
    TRY(put_table(firefox, "frameTable", &firefox->frames, frames));
    TRY(put_table(firefox, "funcTable", &firefox->functions, functions));
    TRY(put_table(firefox, "resourceTable", &firefox->resources, resources));
    TRY(put_table(firefox, "nativeSymbols", &firefox->natives, natives));
    TRY(put_column(firefox, &firefox->strings,
                   &(struct table_column){"stringArray", .put = put_text}));
    subset_clear(&firefox->strings);
    return TBT_OK;
}
