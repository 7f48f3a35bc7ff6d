/* Writes a gzipped pprof profile with every event. Each name, function and location comes before
 * its first use, so that the samples of a cut file keep them. */
#include "formats/pprof/writer.h"

#include "libtrace/base/words.h"

static tbt_status pprof_start(tbt_writer *base)
{
    struct pprof_writer *pprof = (struct pprof_writer *)base;
    pprof->catalog = base->session->catalog;
    /* The file states the period after thinning, which goes with the kept samples. */
    pprof->events.counts_kept = true;
    if (!aggregator_init(&pprof->tree, pprof->catalog, CALL_ADDRESS))
        return session_out_of_memory(base->session);
    return pprof_start_encoding(pprof);
}

static struct original_mapping describe_mapping(struct pprof_writer *pprof, size_t id)
{
    if (id < pprof->stated_places.count && pprof->stated_places.items[id])
        return pprof->stated.items[pprof->stated_places.items[id] - 1];
    const struct mapping *mapping = &pprof->tree.sites.mappings.items[id];
    struct module module = *catalog_module(pprof->catalog, mapping->module);
    struct bytes build_id = catalog_bytes(pprof->catalog, module.build_id);
    for (size_t i = 0; i < build_id.length; i++)
        buffer_printf(&pprof->part, "%02x", build_id.data[i]);
    struct original_mapping described = {
        .start = mapping->start,
        .limit = mapping->start + MIN(mapping->length, UINT64_MAX - mapping->start),
        .offset = mapping->offset,
        /* It has functions, or pprof would look for names in whatever binary now has that path. */
        .flags = 1,
        .path = module.path,
        .build_id = catalog_intern(pprof->catalog, buffer_bytes(&pprof->part)),
    };
    pprof->failed |= pprof->part.failed;
    pprof->part.length = 0;
    return described;
}

static void put_mapping(struct pprof_writer *pprof, size_t id)
{
    struct original_mapping mapping = describe_mapping(pprof, id);
    struct buffer *message = &pprof->message;
    wire_put_number(message, ENTRY_ID, id);
    wire_put_number(message, MAPPED_START, mapping.start);
    wire_put_number(message, MAPPED_LIMIT, mapping.limit);
    wire_put_number(message, MAPPED_OFFSET, mapping.offset);
    wire_put_number(message, MAPPED_FILE, pprof_number_string(pprof, mapping.path));
    wire_put_number(message, MAPPED_BUILD_ID, pprof_number_string(pprof, mapping.build_id));
    for (unsigned field = MAPPED_HAS_FUNCTIONS; field <= MAPPED_HAS_INLINE_FRAMES; field++)
        wire_put_number(message, field, mapping.flags >> (field - MAPPED_HAS_FUNCTIONS) & 1);
    wire_put_message(&pprof->profile, PROFILE_MAPPING, message);
}

static uint64_t number_function(struct pprof_writer *pprof, const struct symbol *symbol)
{
    uint32_t name = symbol->flags & SYMBOL_ONLY_SYSTEM_NAME ? 0 : symbol->name;
    struct map_entry *entry =
        map_entry(&pprof->functions, (uint64_t)name << 32 | symbol->system_name,
                  (uint64_t)symbol->file << 32 | symbol->start_line);
    if (entry && !entry->value) {
        struct buffer *out = &pprof->part;
        entry->value = pprof->functions.entries.count;
        wire_put_number(out, ENTRY_ID, entry->value);
        wire_put_number(out, FUNCTION_NAME, pprof_number_string(pprof, name));
        wire_put_number(out, FUNCTION_SYSTEM_NAME, pprof_number_string(pprof, symbol->system_name));
        wire_put_number(out, FUNCTION_FILE, pprof_number_string(pprof, symbol->file));
        wire_put_number(out, FUNCTION_START_LINE, symbol->start_line);
        wire_put_message(&pprof->profile, PROFILE_FUNCTION, out);
    }
    pprof->failed |= !entry;
    return entry ? entry->value : 0;
}

static void put_location(struct pprof_writer *pprof, size_t id)
{
    const struct call_site *site = &pprof->tree.sites.of.items[id];
    wire_put_number(&pprof->message, ENTRY_ID, id);
    wire_put_number(&pprof->message, LOCATION_MAPPING, site->mapping);
    wire_put_number(&pprof->message, LOCATION_ADDRESS, site->address);
    uint32_t number = site->symbol;
    for (bool has_line = number || site->label; has_line; has_line = number != 0) {
        struct symbol symbol = *catalog_symbol(pprof->catalog, number);
        symbol.name = symbol.name ? symbol.name : site->label;
        uint64_t function = number_function(pprof, &symbol);
        wire_put_number(&pprof->part, LINE_FUNCTION, function);
        wire_put_number(&pprof->part, LINE_NUMBER, symbol.line);
        wire_put_number(&pprof->part, LINE_COLUMN, symbol.column);
        wire_put_message(&pprof->message, LOCATION_LINE, &pprof->part);
        number = symbol.outer;
    }
    wire_put_number(&pprof->message, LOCATION_IS_FOLDED,
                    (catalog_symbol(pprof->catalog, site->symbol)->flags & SYMBOL_FOLDED) != 0);
    wire_put_message(&pprof->profile, PROFILE_LOCATION, &pprof->message);
}

static void put_label(struct pprof_writer *pprof, struct label label)
{
    wire_put_number(&pprof->part, LABEL_KEY, pprof_number_string(pprof, label.key));
    wire_put_number(&pprof->part, LABEL_TEXT, pprof_number_string(pprof, label.text));
    wire_put_number(&pprof->part, LABEL_NUMBER, (uint64_t)label.number);
    wire_put_number(&pprof->part, LABEL_UNIT, pprof_number_string(pprof, label.unit));
    wire_put_message(&pprof->message, SAMPLE_LABEL, &pprof->part);
}

static void put_labels(struct pprof_writer *pprof, struct cursor labels, uint32_t thread_name)
{
    while (cursor_left(&labels)) {
        struct label label = {.key = (uint32_t)cursor_varint(&labels)};
        label.text = (uint32_t)cursor_varint(&labels);
        label.number = (int64_t)cursor_varint(&labels);
        label.unit = (uint32_t)cursor_varint(&labels);
        put_label(pprof, label);
        if (words_equal(catalog_bytes(pprof->catalog, label.key), PPROF_THREAD_LABEL))
            thread_name = 0;
    }
    if (thread_name)
        put_label(pprof,
                  (struct label){.key = catalog_intern_text(pprof->catalog, PPROF_THREAD_LABEL),
                                 .text = thread_name});
}

static void put_sample(struct pprof_writer *pprof, const struct written_sample *sample)
{
    struct cursor key = cursor_over(strings_bytes(&pprof->keys, sample->key), ORDER_LITTLE);
    if (sample->key)
        buffer_put(&pprof->part, cursor_blob(&key));
    const struct call_node *nodes = pprof->tree.nodes.items;
    for (uint32_t node = sample->node; node; node = nodes[node].caller)
        buffer_put_varint(&pprof->part, nodes[node].site);
    wire_put_message(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);
    ARRAY_EACH(type, &pprof->types) {
        struct amount amount =
            type->event ? pprof->spread.items[type->event - 1] : (struct amount){0};
        buffer_put_varint(&pprof->part, type->counts_samples ? amount.samples : amount.weight);
    }
    wire_put_message(&pprof->message, SAMPLE_VALUES, &pprof->part);
    put_labels(pprof, key, sample->thread_name);
    wire_put_message(&pprof->profile, PROFILE_SAMPLE, &pprof->message);
}

static tbt_status pprof_finish(tbt_writer *base)
{
    struct pprof_writer *pprof = (struct pprof_writer *)base;
    const struct sites *sites = &pprof->tree.sites;
    pprof_put_preamble(pprof);
    for (size_t id = 1; id < sites->mappings.count; id++)
        put_mapping(pprof, id);
    for (size_t id = 1; id < sites->of.count; id++) {
        put_location(pprof, id);
        TRY(pprof_compress(pprof, false));
    }
    ARRAY_EACH(sample, &pprof->samples) {
        if (!pprof_spread_amounts(pprof, sample))
            return session_out_of_memory(base->session);
        put_sample(pprof, sample);
        TRY(pprof_compress(pprof, false));
    }
    return pprof_compress(pprof, true);
}

static void pprof_release(tbt_writer *base)
{
    struct pprof_writer *pprof = (struct pprof_writer *)base;
    aggregator_release(&pprof->tree);
    event_sums_release(&pprof->events);
    strings_release(&pprof->keys);
    deflateEnd(&pprof->deflater);
    ARRAY_RELEASE(&pprof->runs);
    ARRAY_RELEASE(&pprof->run_places);
    ARRAY_RELEASE(&pprof->stated);
    ARRAY_RELEASE(&pprof->stated_places);
    ARRAY_RELEASE(&pprof->frames);
    ARRAY_RELEASE(&pprof->samples);
    ARRAY_RELEASE(&pprof->amounts);
    ARRAY_RELEASE(&pprof->decimals);
    ARRAY_RELEASE(&pprof->spread);
    ARRAY_RELEASE(&pprof->types);
    buffer_release(&pprof->profile);
    buffer_release(&pprof->message);
    buffer_release(&pprof->part);
    buffer_release(&pprof->text);
    map_release(&pprof->shared_mappings);
    map_release(&pprof->sample_numbers);
    map_release(&pprof->amount_numbers);
    map_release(&pprof->listed_types);
    map_release(&pprof->strings);
    map_release(&pprof->spellings);
    map_release(&pprof->functions);
}

const struct writer_ops pprof_writer_ops = {
    .size = sizeof(struct pprof_writer),
    .start = pprof_start,
    .write = pprof_add_batch,
    .finish = pprof_finish,
    .release = pprof_release,
};
