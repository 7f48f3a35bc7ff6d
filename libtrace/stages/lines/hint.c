/* Counts the samples of each module, to say at the end whether --inline is worth a try. */
#include "libtrace/model/label.h"
#include "libtrace/session/scope.h"
#include "libtrace/stages/lines/debug_info.h"
#include "libtrace/stages/lines/lines.h"

/* Of each batch. A hint can do with an estimate. */
enum {
    SURVEYED_ROWS = 512
};

struct module_count {
    struct mapping mapping; /* the first */
    uint64_t samples;
    bool has_source;
    bool lacks_source;
};

struct hinter {
    tbt_reader base;
    ARRAY(struct module_count) modules; /* by module */
    size_t plain_symbols; /* how many of the catalog's, from the first, have no file */
};

static bool count_batch(struct hinter *hinter, const tbt_batch *batch)
{
    const struct catalog *catalog = batch->session->catalog;
    if (!ARRAY_EXTEND_TO(&hinter->modules, catalog->modules.count))
        return false;
    while (hinter->plain_symbols < catalog->symbols.count &&
           !catalog->symbols.items[hinter->plain_symbols].file)
        hinter->plain_symbols++;
    size_t stride = batch->samples.count / SURVEYED_ROWS + 1;
    for (size_t i = 0; i < batch->samples.count; i += stride) {
        const struct sample *sample = &batch->samples.items[i];
        const struct frame *leaf = batch_frame_of(batch, sample->stack);
        struct module_count *module = &hinter->modules.items[frame_module(batch, leaf)];
        if (!module->samples)
            module->mapping = batch->mappings.items[leaf->mapping];
        module->samples += sample->count * stride;
        module->has_source |=
            leaf->symbol >= hinter->plain_symbols && catalog_symbol(catalog, leaf->symbol)->file;
        module->lacks_source = module->lacks_source || frame_lacks_source(batch, leaf);
    }
    return true;
}

static tbt_status give_hint(struct hinter *hinter)
{
    tbt_session *session = hinter->base.session;
    const struct module_count *heaviest = hinter->modules.items;
    ARRAY_EACH(module, &hinter->modules)
        heaviest = module->samples > heaviest->samples ? module : heaviest;
    if (!heaviest || heaviest->has_source || !heaviest->lacks_source ||
        !module_is_file(session->catalog, heaviest->mapping.module))
        return TBT_OK;

    /* What is wrong with a binary is no news to someone who has not asked for its lines. */
    struct locator locator;
    TRY(locator_init(&locator, &hinter->base));
    TRY(scope_open(session, SCOPE_TRIAL, &locator.session));
    struct bytes name = module_base_name(session->catalog, heaviest->mapping.module);
    if (debug_info_exists(&locator, &heaviest->mapping))
        session_note(session, "%.*s has debug information: --inline shows inlined calls and lines",
                     (int)name.length, (const char *)name.data);
    locator_release(&locator);
    return TBT_OK;
}

static tbt_status hinter_next(tbt_reader *reader, tbt_batch **batch)
{
    struct hinter *hinter = (struct hinter *)reader;
    TRY(tbt_reader_next(reader->source, batch));
    if (!*batch)
        return give_hint(hinter);
    return count_batch(hinter, *batch) ? TBT_OK : session_out_of_memory(reader->session);
}

static void hinter_release(tbt_reader *reader)
{
    ARRAY_RELEASE(&((struct hinter *)reader)->modules);
}

tbt_status stage_lines_hint(tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct hinter), .next = hinter_next, .release = hinter_release};
    tbt_session *session = (*reader)->session;
    if (session->settings.inlined_calls || session->settings.no_symbols)
        return TBT_OK;
    if (!stage_new(reader, &ops, 0))
        return session_out_of_memory(session);
    (*reader)->keeps_rows = true;
    return TBT_OK;
}
