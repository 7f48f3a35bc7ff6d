/* Gives the runs that were read from a profile their own mappings and locations back. */
#include "formats/pprof/writer.h"
#include "libtrace/base/line_name.h"
#include "libtrace/model/label.h"

static void learn_spellings(struct pprof_writer *pprof, uint32_t run)
{
    struct catalog *catalog = pprof->catalog;
    struct cursor list = cursor_over(run_bytes(catalog, run, PPROF_SPELLINGS), ORDER_LITTLE);
    while (cursor_left(&list)) {
        struct bytes spelling = cursor_blob(&list);
        uint32_t string = catalog_intern(catalog, line_name_read(spelling, &pprof->text));
        pprof->failed |= !map_set(&pprof->spellings, string, 0, catalog_intern(catalog, spelling));
        pprof->text.length = 0;
    }
}

/* As in pprof, the same stretch of a file is one mapping, wherever each run had it. */
static void add_mapping(struct pprof_writer *pprof, const struct written_run *run,
                        struct original_mapping mapping)
{
    struct sites *sites = &pprof->tree.sites;
    struct map_entry *shared =
        map_entry(&pprof->shared_mappings, (uint64_t)mapping.path << 32 | mapping.build_id,
                  hash_pair(mapping.offset, mapping.limit - mapping.start));
    if (shared && shared->value &&
        pprof->stated_places.items[shared->value] <= run->mappings.offset) {
        mapping.id = (uint32_t)shared->value;
    } else {
        mapping.id = (uint32_t)sites->mappings.count;
        if (!shared || !ARRAY_PUSH(&sites->mappings, (struct mapping){.start = mapping.start}) ||
            !ARRAY_EXTEND_TO(&pprof->stated_places, sites->mappings.count)) {
            pprof->failed = true;
            return;
        }
        pprof->stated_places.items[mapping.id] = (uint32_t)pprof->stated.count + 1;
        shared->value = mapping.id;
    }
    pprof->failed |= !ARRAY_PUSH(&pprof->stated, mapping);
}

static void learn_mappings(struct pprof_writer *pprof, struct written_run *run)
{
    struct catalog *catalog = pprof->catalog;
    struct cursor list = cursor_over(run_bytes(catalog, run->run, PPROF_MAPPINGS), ORDER_LITTLE);
    run->mappings.offset = (uint32_t)pprof->stated.count;
    while (cursor_left(&list) && !pprof->failed) {
        struct original_mapping mapping = {.start = cursor_varint(&list)};
        mapping.limit = cursor_varint(&list);
        mapping.offset = cursor_varint(&list);
        mapping.flags = (uint32_t)cursor_varint(&list);
        mapping.path = catalog_intern(catalog, cursor_blob(&list));
        mapping.build_id = catalog_intern(catalog, cursor_blob(&list));
        if (!list.failed)
            add_mapping(pprof, run, mapping);
    }
    run->mappings.length = (uint32_t)pprof->stated.count - run->mappings.offset;
}

struct written_run *pprof_meet_run(struct pprof_writer *pprof, uint32_t run)
{
    if (!ARRAY_EXTEND_TO(&pprof->run_places, (size_t)run + 1))
        return NULL;
    if (!pprof->run_places.items[run]) {
        struct written_run met = {
            .run = run,
            .time = NO_TIME_RANGE,
            .is_original = run_bytes(pprof->catalog, run, PPROF_TYPES).length > 0,
        };
        learn_spellings(pprof, run);
        learn_mappings(pprof, &met);
        if (pprof->failed || !ARRAY_PUSH(&pprof->runs, met))
            return NULL;
        pprof->run_places.items[run] = (uint32_t)pprof->runs.count;
    }
    return &pprof->runs.items[pprof->run_places.items[run] - 1];
}

/* The mapping of that file which holds the address, or else its first. A profile that does not know
 * its mappings has one without a file or an extent, for all addresses. */
static const struct original_mapping *find_mapping(const struct pprof_writer *pprof,
                                                   const struct written_run *run, uint32_t path,
                                                   uint64_t address)
{
    const struct original_mapping *found = NULL;
    for (uint32_t i = 0; i < run->mappings.length; i++) {
        const struct original_mapping *mapping = &pprof->stated.items[run->mappings.offset + i];
        if (mapping->path != path)
            continue;
        if (address >= mapping->start && address < mapping->limit)
            return mapping;
        if (!found && (path || mapping->start == mapping->limit))
            found = mapping;
    }
    return found;
}

static uint32_t locate_frame(struct pprof_writer *pprof, const tbt_batch *batch,
                             const struct written_run *run, const struct frame *frame)
{
    struct sites *sites = &pprof->tree.sites;
    struct call_site site = {.address = frame->address, .symbol = frame->symbol};
    uint32_t path = catalog_module(pprof->catalog, frame_module(batch, frame))->path;
    const struct original_mapping *mapping = find_mapping(pprof, run, path, frame->address);
    if (mapping) {
        site.mapping = mapping->id;
        site.address +=
            frame->address ? sites->mappings.items[mapping->id].start - mapping->start : 0;
    }
    if (!frame->symbol && run_number(pprof->catalog, run->run, PPROF_NAMES_ADDRESSES)) {
        frame_put_label(batch, frame, &pprof->text);
        site.label = catalog_intern(pprof->catalog, buffer_bytes(&pprof->text));
        pprof->text.length = 0;
    }
    return sites_find(sites, &site);
}

void pprof_locate_stack(struct pprof_writer *pprof, const tbt_batch *batch,
                        const struct written_run *run, uint32_t node, struct buffer *out)
{
    for (; node; node = batch_caller_of(batch, node)) {
        struct located_frame *known = &pprof->frames.items[batch->nodes.items[node].frame];
        if (known->run != run->run)
            *known = (struct located_frame){
                run->run, locate_frame(pprof, batch, run, batch_frame_of(batch, node))};
        buffer_put_varint(out, known->site);
    }
}
