/* Describing frames as sites, and numbering those. */
#include "libtrace/reports/sites.h"

#include "libtrace/model/firefox_source.h"
#include "libtrace/model/label.h"

/* How many requests ahead a site is fetched; its slot in the table, twice as many. */
enum {
    LOOKAHEAD = 8
};

bool sites_init(struct sites *sites, struct catalog *catalog, enum site_detail detail)
{
    *sites = (struct sites){.catalog = catalog, .detail = detail};
    return ARRAY_EXTEND_TO(&sites->of, 1) && ARRAY_EXTEND_TO(&sites->mappings, 1) &&
           table_reserve(&sites->table, 1);
}

void sites_release(struct sites *sites)
{
    ARRAY_RELEASE(&sites->of);
    ARRAY_RELEASE(&sites->mappings);
    ARRAY_RELEASE(&sites->requests);
    ARRAY_RELEASE(&sites->by_label);
    ARRAY_RELEASE(&sites->module_paths);
    table_release(&sites->table);
    map_release(&sites->mapping_numbers);
    map_release(&sites->made_labels);
    buffer_release(&sites->label);
}

static uint32_t out_of_memory(struct sites *sites)
{
    sites->failed = true;
    return 0;
}

/* Where the label is all there is to a site, it needs no hash. */
static uint32_t find_label(struct sites *sites, uint32_t label)
{
    if (!ARRAY_EXTEND_TO(&sites->by_label, (size_t)label + 1))
        return out_of_memory(sites);
    uint32_t *id = &sites->by_label.items[label];
    if (!*id && ARRAY_PUSH(&sites->of, (struct call_site){.label = label}))
        *id = (uint32_t)sites->of.count - 1;
    return *id ? *id : out_of_memory(sites);
}

static inline uint32_t hash_site(const struct call_site *site)
{
    return (uint32_t)hash_pair(site->address ^ (uint64_t)(site->label ^ site->mapping) << 32,
                               (uint64_t)site->symbol << 32 | (site->file ^ site->module));
}

static uint32_t add_site(struct sites *sites, const struct call_site *site, uint32_t hash)
{
    uint32_t id = (uint32_t)sites->of.count;
    if (!ARRAY_PUSH(&sites->of, *site) || !table_insert(&sites->table, hash, id))
        return out_of_memory(sites);
    return id;
}

static inline uint32_t find_hashed(struct sites *sites, const struct call_site *site, uint32_t hash)
{
    TABLE_EACH_MATCH(id, &sites->table, hash) {
        if (memcmp(&sites->of.items[id], site, sizeof *site) == 0)
            return id;
    }
    return add_site(sites, site, hash);
}

uint32_t sites_find(struct sites *sites, const struct call_site *site)
{
    return sites->detail == CALL_LABEL ? find_label(sites, site->label)
                                       : find_hashed(sites, site, hash_site(site));
}

static const struct table_slot *first_slot(const struct sites *sites, uint32_t hash)
{
    return &sites->table.slots[hash & (sites->table.size - 1)];
}

void sites_answer(struct sites *sites)
{
    struct site_request *requests = sites->requests.items;
    size_t count = sites->requests.count;
    for (size_t i = 0; i < count; i++)
        requests[i].hash = hash_site(&requests[i].site);
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * LOOKAHEAD < count) {
            __builtin_prefetch(first_slot(sites, requests[i + 2 * LOOKAHEAD].hash));
            __builtin_prefetch(
                &sites->of.items[first_slot(sites, requests[i + LOOKAHEAD].hash)->id]);
        }
        requests[i].id = find_hashed(sites, &requests[i].site, requests[i].hash);
    }
}

/* Sets the site's mapping, and its address as it is in that one. */
static void locate(struct sites *sites, const tbt_batch *batch, const struct frame *frame,
                   struct call_site *site)
{
    struct mapping mapping = batch->mappings.items[frame->mapping];
    if (frame->form == FRAME_OFFSET)
        mapping = (struct mapping){.length = ABSENT, .module = mapping.module};
    else if (frame->form == FRAME_NAME || mapping.length == 0)
        mapping = (struct mapping){.module = mapping.module};
    /* An address outside all known modules is what a broken frame pointer led to. There are as many
     * of those as there are samples. */
    bool is_noise = !mapping.module && !frame->symbol && batch->mappings.count > 1;
    site->address = frame->form == FRAME_NAME || is_noise ? 0 : frame->address;
    if (!mapping.module)
        return;

    struct map_entry *entry = map_entry(&sites->mapping_numbers, mapping.module,
                                        hash_pair(mapping.offset, mapping.length));
    if (entry && !entry->value && ARRAY_PUSH(&sites->mappings, mapping))
        entry->value = sites->mappings.count - 1;
    site->mapping = entry && entry->value ? (uint32_t)entry->value : out_of_memory(sites);
    site->address += sites->mappings.items[site->mapping].start - mapping.start;
}

static void keep_style(struct sites *sites, const struct mapping *mapping, struct call_site *site)
{
    struct map_entry *entry = map_entry(&sites->mapping_numbers, mapping->run, mapping->flags);
    if (entry && !entry->value && ARRAY_PUSH(&sites->mappings, *mapping))
        entry->value = sites->mappings.count - 1;
    site->mapping = entry && entry->value ? (uint32_t)entry->value : out_of_memory(sites);
}

static uint32_t label_of_unnamed(struct sites *sites, const tbt_batch *batch, struct frame frame)
{
    frame.symbol = 0;
    if (sites->detail == CALL_FUNCTION)
        frame.form = FRAME_NAME;
    uint32_t module = frame_module(batch, &frame);
    struct map_entry *known =
        map_entry(&sites->made_labels, module, module ? frame_offset(batch, &frame) : ABSENT);
    if (known && !known->value) {
        sites->label.length = 0;
        frame_put_label(batch, &frame, &sites->label);
        known->value = catalog_intern(sites->catalog, buffer_bytes(&sites->label));
    }
    return known && known->value && !sites->label.failed ? (uint32_t)known->value
                                                         : out_of_memory(sites);
}

/* Here and below, `symbol` is the frame's, or one that it is inlined in. */
static void describe_call(struct sites *sites, const tbt_batch *batch, const struct frame *frame,
                          uint32_t symbol, struct call_site *site)
{
    const struct symbol *function = catalog_symbol(sites->catalog, symbol);
    bool is_from_dwarf = function->flags & SYMBOL_FROM_DWARF;
    site->label = function->name ? function->name : label_of_unnamed(sites, batch, *frame);
    if (sites->detail != CALL_LABEL) {
        site->module = frame_module(batch, frame);
        site->file = function->file;
        site->is_kernel = frame->mode == MODE_KERNEL || frame->mode == MODE_GUEST_KERNEL;
    }
    if (sites->detail == CALL_ADDRESS) {
        site->symbol = symbol;
        locate(sites, batch, frame, site);
    } else if (sites->keeps_styles && mapping_style(&batch->mappings.items[frame->mapping])) {
        site->symbol = symbol;
        site->address = frame_offset(batch, frame);
        keep_style(sites, &batch->mappings.items[frame->mapping], site);
    } else if (sites->keeps_styles && is_from_dwarf) {
        site->symbol = symbol;
    } else if (sites->keeps_start_lines && is_from_dwarf) {
        site->symbol = catalog_intern_symbol(
            sites->catalog, (struct symbol){.start = ABSENT, .start_line = function->start_line});
    }
}

static uint32_t path_of(struct sites *sites, uint32_t module)
{
    if (!ARRAY_EXTEND_TO(&sites->module_paths, (size_t)module + 1))
        return out_of_memory(sites);
    uint32_t *path = &sites->module_paths.items[module];
    if (!*path && module)
        *path = catalog_intern(sites->catalog, module_path(sites->catalog, module));
    return *path;
}

static void describe_row(struct sites *sites, const tbt_batch *batch, const struct frame *frame,
                         uint32_t symbol, struct call_site *site)
{
    const struct symbol *function = catalog_symbol(sites->catalog, symbol);
    site->path = path_of(sites, frame_module(batch, frame));
    if (sites->detail == ROW_LINE && function->line) {
        /* A flight recording has lines and no files, so the function stands in. */
        site->label = function->file ? function->file : function->name;
        site->place = function->file ? 0 : ABSENT;
        site->task = function->line;
        return;
    }
    if ((sites->detail == ROW_FUNCTION || sites->detail == ROW_LINE) && symbol) {
        /* Functions of one name, such as overloads, differ in their start. The kernel's offsets
         * are addresses, which change with each boot. */
        const struct mapping *mapping = &batch->mappings.items[frame->mapping];
        uint64_t base = mapping->flags & MAPPING_KERNEL ? mapping->offset : 0;
        site->label = function->name;
        site->place = function->start == ABSENT ? ABSENT : function->start - base;
        /* An inlined function has no one start, and shares a row with its copy that is called. */
        if (function->flags & SYMBOL_FROM_DWARF && function->start_line)
            site->place = function->start_line;
        return;
    }
    site->place = sites->detail != ROW_MODULE && site->path ? frame_offset(batch, frame) : ABSENT;
    if (sites->detail != ROW_ADDRESS || site->place != ABSENT)
        return;
    if (frame->form == FRAME_ADDRESS && frame != batch->frames.items)
        site->place = frame->address;
    else
        site->label = function->name;
}

struct span sites_request(struct sites *sites, const tbt_batch *batch, const struct frame *frame,
                          uint32_t event)
{
    enum site_detail detail = sites->detail;
    bool is_row = site_detail_is_for_rows(detail);
    bool has_inliners = detail == CALL_LABEL || detail == CALL_FUNCTION || detail == ROW_FUNCTION ||
                        detail == ROW_LINE;
    struct span span = {(uint32_t)sites->requests.count, 0};
    uint32_t symbol = frame->symbol;
    do {
        if (!ARRAY_PUSH(&sites->requests, (struct site_request){0})) {
            sites->failed = true;
            break;
        }
        struct call_site *site = &ARRAY_LAST(&sites->requests)->site;
        span.length++;
        if (is_row) {
            site->event = event;
            describe_row(sites, batch, frame, symbol, site);
        } else {
            describe_call(sites, batch, frame, symbol, site);
        }
    } while (has_inliners && (symbol = catalog_symbol(sites->catalog, symbol)->outer) != 0);
    return span;
}
