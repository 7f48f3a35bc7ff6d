/* Writes a gzipped pprof profile with every event. Each name, function and location comes before
 * its first use, so that the samples of a cut file keep them. */
#include <zlib.h>

#include "formats/pprof/pprof.h"
#include "libtrace/base/line_name.h"
#include "libtrace/model/run_time.h"
#include "libtrace/reports/summing_writer.h"

enum {
    GZIP_WINDOW_BITS = 15 + 16,
    GZIP_MEMORY_LEVEL = 8,
    COMPRESSION_STEP = 64 * KIB,
};

struct pprof_writer {
    struct summing_writer base;
    z_stream deflater;
    struct buffer profile; /* not yet compressed */
    struct buffer message;
    struct buffer part;
    struct buffer text;
    struct map strings;           /* by string in the catalog */
    struct map functions;         /* by name and file */
    ARRAY(struct amount) amounts; /* of one sample, by event */
};

static tbt_status pprof_start(tbt_writer *base)
{
    struct pprof_writer *pprof = (struct pprof_writer *)base;
    if (deflateInit2(&pprof->deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                     GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return session_out_of_memory(base->session);
    /* The file states the period after thinning, which goes with the kept samples. */
    ((struct summing_writer *)base)->events.counts_kept = true;
    return summing_writer_start(base, CALL_ADDRESS);
}

static tbt_status compress_profile(struct pprof_writer *pprof, bool is_end)
{
    struct output *output = pprof->base.base.output;
    z_stream *deflater = &pprof->deflater;
    if (pprof->profile.length < COMPRESSION_STEP && !is_end && !pprof->profile.failed)
        return TBT_OK;
    deflater->next_in = pprof->profile.data;
    deflater->avail_in = (uInt)pprof->profile.length;
    do {
        if (pprof->profile.failed || !buffer_reserve(&output->pending, COMPRESSION_STEP))
            return session_out_of_memory(output->session);
        deflater->next_out = output->pending.data + output->pending.length;
        deflater->avail_out = COMPRESSION_STEP;
        deflate(deflater, is_end ? Z_FINISH : Z_NO_FLUSH);
        output->pending.length += COMPRESSION_STEP - deflater->avail_out;
    } while (deflater->avail_out == 0);
    pprof->profile.length = 0;
    TRY(session_check(output->session));
    return output_drain(output);
}

/* The profile's strings must be UTF-8, and pprof prints them as they are, so they are escaped. */
static uint64_t number_string(struct pprof_writer *pprof, uint32_t string)
{
    if (!string)
        return 0;
    struct map_entry *entry = map_entry(&pprof->strings, string, 0);
    if (entry && !entry->value) {
        entry->value = pprof->strings.entries.count;
        line_name_put(&pprof->text, catalog_bytes(pprof->base.tree.sites.catalog, string), "");
        wire_put_message(&pprof->profile, PROFILE_STRING, &pprof->text);
    }
    pprof->profile.failed |= !entry;
    return entry ? entry->value : 0;
}

static uint64_t number_text(struct pprof_writer *pprof, const char *text)
{
    return number_string(pprof, catalog_intern_text(pprof->base.tree.sites.catalog, text));
}

/* Numbers the text that has been put into `part`, and empties that. */
static uint64_t number_part(struct pprof_writer *pprof)
{
    uint32_t string = catalog_intern(pprof->base.tree.sites.catalog, buffer_bytes(&pprof->part));
    pprof->profile.failed |= pprof->part.failed;
    pprof->part.length = 0;
    return number_string(pprof, string);
}

static void put_type(struct pprof_writer *pprof, unsigned field, uint64_t name, uint32_t unit)
{
    wire_put_number(&pprof->message, TYPE_NAME, name);
    wire_put_number(&pprof->message, TYPE_UNIT,
                    unit ? number_string(pprof, unit) : number_text(pprof, "count"));
    wire_put_message(&pprof->profile, field, &pprof->message);
}

static void put_types(struct pprof_writer *pprof)
{
    const struct event_sums *events = &pprof->base.events;
    if (events->of.count == 0) {
        put_type(pprof, PROFILE_SAMPLE_TYPE, number_text(pprof, PPROF_SAMPLES), 0);
        return;
    }
    ARRAY_EACH(event, &events->of) {
        if (event->total.samples) {
            const char *name = catalog_text(pprof->base.tree.sites.catalog, event->name);
            if (events->of.count > 1 || strcmp(name, PPROF_SAMPLES) == 0)
                buffer_printf(&pprof->part, "%s_", name);
            buffer_put_text(&pprof->part, PPROF_SAMPLES);
            put_type(pprof, PROFILE_SAMPLE_TYPE, number_part(pprof), 0);
        }
        put_type(pprof, PROFILE_SAMPLE_TYPE, number_string(pprof, event->name), event->unit);
    }
    const struct event_sum *busiest = &events->of.items[event_sums_busiest(events)];
    uint64_t name = number_string(pprof, busiest->name);
    put_type(pprof, PROFILE_PERIOD_TYPE, name, busiest->unit);
    wire_put_number(&pprof->profile, PROFILE_PERIOD,
                    busiest->period || busiest->is_uneven ? busiest->period
                                                          : busiest->first_weight);
    wire_put_number(&pprof->profile, PROFILE_DEFAULT_SAMPLE_TYPE, name);
}

static void put_times(struct pprof_writer *pprof)
{
    const struct summing_writer *sums = &pprof->base;
    const struct catalog *catalog = sums->tree.sites.catalog;
    wire_put_number(&pprof->profile, PROFILE_TIME,
                    run_wall_range(catalog, sums->run, sums->time).first);
    wire_put_number(&pprof->profile, PROFILE_DURATION,
                    run_duration(catalog, sums->run, sums->time));
}

static void put_mapping(struct pprof_writer *pprof, size_t id)
{
    const struct catalog *catalog = pprof->base.tree.sites.catalog;
    const struct mapping *mapping = &pprof->base.tree.sites.mappings.items[id];
    struct module module = *catalog_module(catalog, mapping->module);
    struct bytes build_id = catalog_bytes(catalog, module.build_id);
    for (size_t i = 0; i < build_id.length; i++)
        buffer_printf(&pprof->part, "%02x", build_id.data[i]);
    struct buffer *message = &pprof->message;
    wire_put_number(message, ENTRY_ID, id);
    wire_put_number(message, MAPPED_START, mapping->start);
    wire_put_number(message, MAPPED_LIMIT,
                    mapping->start + MIN(mapping->length, UINT64_MAX - mapping->start));
    wire_put_number(message, MAPPED_OFFSET, mapping->offset);
    wire_put_number(message, MAPPED_FILE, number_string(pprof, module.path));
    wire_put_number(message, MAPPED_BUILD_ID, number_part(pprof));
    /* Or pprof would look for names in whatever binary now has that path. */
    wire_put_number(message, MAPPED_HAS_FUNCTIONS, true);
    wire_put_message(&pprof->profile, PROFILE_MAPPING, message);
}

static uint64_t number_function(struct pprof_writer *pprof, uint32_t name, uint32_t file)
{
    struct map_entry *entry = map_entry(&pprof->functions, name, file);
    if (entry && !entry->value) {
        entry->value = pprof->functions.entries.count;
        wire_put_number(&pprof->part, ENTRY_ID, entry->value);
        wire_put_number(&pprof->part, FUNCTION_NAME, number_string(pprof, name));
        wire_put_number(&pprof->part, FUNCTION_FILE, number_string(pprof, file));
        wire_put_message(&pprof->profile, PROFILE_FUNCTION, &pprof->part);
    }
    pprof->profile.failed |= !entry;
    return entry ? entry->value : 0;
}

static void put_location(struct pprof_writer *pprof, size_t id)
{
    const struct call_site *site = &pprof->base.tree.sites.of.items[id];
    wire_put_number(&pprof->message, ENTRY_ID, id);
    wire_put_number(&pprof->message, LOCATION_MAPPING, site->mapping);
    wire_put_number(&pprof->message, LOCATION_ADDRESS, site->address);
    uint32_t number = site->symbol;
    do {
        struct symbol symbol = *catalog_symbol(pprof->base.tree.sites.catalog, number);
        uint64_t function =
            number_function(pprof, symbol.name ? symbol.name : site->label, symbol.file);
        wire_put_number(&pprof->part, LINE_FUNCTION, function);
        wire_put_number(&pprof->part, LINE_NUMBER, symbol.line);
        wire_put_message(&pprof->message, LOCATION_LINE, &pprof->part);
        number = symbol.outer;
    } while (number);
    wire_put_message(&pprof->profile, PROFILE_LOCATION, &pprof->message);
}

static void put_sample(struct pprof_writer *pprof, const struct stack_sum *sum)
{
    const struct call_node *nodes = pprof->base.tree.nodes.items;
    for (uint32_t node = sum->node; node; node = nodes[node].caller)
        buffer_put_varint(&pprof->part, nodes[node].site);
    wire_put_message(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);
    for (size_t event = 0; event < pprof->amounts.count; event++) {
        if (pprof->base.events.of.items[event].total.samples)
            buffer_put_varint(&pprof->part, pprof->amounts.items[event].samples);
        buffer_put_varint(&pprof->part, pprof->amounts.items[event].weight);
        pprof->amounts.items[event] = (struct amount){0};
    }
    wire_put_message(&pprof->message, SAMPLE_VALUES, &pprof->part);
    if (sum->thread_name) {
        wire_put_number(&pprof->part, LABEL_KEY, number_text(pprof, PPROF_THREAD_LABEL));
        wire_put_number(&pprof->part, LABEL_TEXT, number_string(pprof, sum->thread_name));
        wire_put_message(&pprof->message, SAMPLE_LABEL, &pprof->part);
    }
    wire_put_message(&pprof->profile, PROFILE_SAMPLE, &pprof->message);
}

static int compare_stacks(const void *left, const void *right)
{
    const struct stack_sum *one = left;
    const struct stack_sum *other = right;
    return one->node != other->node ? COMPARE(one->node, other->node)
                                    : COMPARE(one->thread_name, other->thread_name);
}

static tbt_status put_samples(struct pprof_writer *pprof)
{
    struct summing_writer *writer = &pprof->base;
    if (!ARRAY_EXTEND_TO(&pprof->amounts, writer->events.of.count))
        return session_out_of_memory(writer->base.session);
    ARRAY_SORT(&writer->sums, compare_stacks);
    ARRAY_EACH(sum, &writer->sums) {
        pprof->amounts.items[sum->event] = sum->amount;
        if (sum == ARRAY_LAST(&writer->sums) || compare_stacks(sum, sum + 1) != 0)
            put_sample(pprof, sum);
        TRY(compress_profile(pprof, false));
    }
    return TBT_OK;
}

static tbt_status pprof_finish(tbt_writer *base)
{
    struct pprof_writer *pprof = (struct pprof_writer *)base;
    const struct aggregator *tree = &pprof->base.tree;
    wire_put_bytes(&pprof->profile, PROFILE_STRING, bytes_of(NULL, 0));
    put_types(pprof);
    put_times(pprof);
    for (size_t id = 1; id < tree->sites.mappings.count; id++)
        put_mapping(pprof, id);
    for (size_t id = 1; id < tree->sites.of.count; id++) {
        put_location(pprof, id);
        TRY(compress_profile(pprof, false));
    }
    TRY(put_samples(pprof));
    return compress_profile(pprof, true);
}

static void pprof_release(tbt_writer *base)
{
    struct pprof_writer *pprof = (struct pprof_writer *)base;
    deflateEnd(&pprof->deflater);
    buffer_release(&pprof->profile);
    buffer_release(&pprof->message);
    buffer_release(&pprof->part);
    buffer_release(&pprof->text);
    map_release(&pprof->strings);
    map_release(&pprof->functions);
    ARRAY_RELEASE(&pprof->amounts);
    summing_writer_release(base);
}

const struct writer_ops pprof_writer_ops = {
    .size = sizeof(struct pprof_writer),
    .start = pprof_start,
    .write = summing_writer_write,
    .finish = pprof_finish,
    .release = pprof_release,
};
