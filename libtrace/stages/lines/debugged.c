/* Opens each module's debug information, as far as possible on other threads, and closes it. */
#include "libtrace/stages/lines/debugged.h"

#include "libtrace/model/firefox_source.h"
#include "libtrace/model/module_facts.h"

enum {
    /* Past this much debug information, that of the modules which have long been idle is closed. */
    DEBUG_BUDGET = 512 * MIB,
    DEBUG_IDLE_BATCHES = 64,
};

static void prepare(void *job)
{
    debug_info_prepare(job);
}

static void debugged_release(tbt_reader *reader)
{
    struct debugged_modules *modules = (struct debugged_modules *)reader;
    workers_free(modules->workers);
    ARRAY_EACH(module, &modules->of) {
        debug_info_free(module->info);
        ARRAY_RELEASE(&module->offsets.of);
    }
    ARRAY_RELEASE(&modules->of);
    ARRAY_RELEASE(&modules->fresh);
    ARRAY_RELEASE(&modules->of_mapping);
    map_release(&modules->numbers);
    locator_release(&modules->locator);
}

uint32_t debugged_number(struct debugged_modules *modules, const struct mapping *mapping)
{
    const struct catalog *catalog = modules->locator.session->catalog;
    struct wanted_file wanted = locator_describe(&modules->locator, mapping);
    struct map_entry *entry = map_entry(
        &modules->numbers, (uint64_t)mapping_build_id(catalog, mapping) << 32 | mapping->module,
        wanted_file_circumstances(&wanted) | (mapping->flags & MAPPING_RELATIVE));
    if (!entry || !ARRAY_EXTEND_TO(&modules->of, modules->numbers.entries.count + 1))
        return 0;
    if (!entry->value) {
        entry->value = modules->numbers.entries.count;
        modules->of.items[entry->value] = (struct debugged_module){
            .module = mapping->module, .has_none = !module_is_file(catalog, mapping->module)};
    }
    modules->of.items[entry->value].last_batch = modules->batches;
    return (uint32_t)entry->value;
}

static void load(struct debugged_modules *modules, struct debugged_module *module)
{
    module->has_none = !module->info || !debug_info_load(module->info);
    if (!module->has_none) {
        modules->open_bytes += debug_info_size(module->info);
        return;
    }
    debug_info_free(module->info);
    module->info = NULL;
}

struct debug_info *debugged_open(struct debugged_modules *modules, uint32_t number,
                                 const struct mapping *mapping)
{
    struct debugged_module *module = &modules->of.items[number];
    if (!module->info && !module->has_none) {
        module->info = debug_info_find(&modules->locator, mapping);
        load(modules, module);
    }
    return module->info;
}

/* 0 when out of memory. */
static uint32_t meet_module(struct debugged_modules *modules, const struct mapping *mapping)
{
    uint32_t number = debugged_number(modules, mapping);
    if (!number)
        return 0;
    struct debugged_module *module = &modules->of.items[number];
    if (module->is_met || module->has_none)
        return number;
    module->is_met = true;
    /* Each holds its files open until it is settled, so further ones are left to debugged_open. */
    if (modules->fresh.count == MOST_JOBS)
        return number;
    module->info = debug_info_find(&modules->locator, mapping);
    module->has_none = !module->info;
    module->is_fresh = module->info != NULL;
    return !module->is_fresh || ARRAY_PUSH(&modules->fresh, number) ? number : 0;
}

static void hand_over(struct debugged_modules *modules, struct debugged_module *module)
{
    debug_info_expect(module->info, &module->offsets);
    workers_submit(modules->workers, module->info);
}

static bool meet_batch(struct debugged_modules *modules, const tbt_batch *batch)
{
    size_t first = modules->fresh.count;
    modules->of_mapping.count = 0;
    if (!ARRAY_EXTEND_TO(&modules->of_mapping, batch->mappings.count))
        return false;
    ARRAY_EACH(frame, &batch->frames) {
        uint32_t *number = &modules->of_mapping.items[frame->mapping];
        if (!*number && !frame_lacks_source(batch, frame))
            continue;
        if (!*number && !(*number = meet_module(modules, &batch->mappings.items[frame->mapping])))
            return false;
        struct debugged_module *module = &modules->of.items[*number];
        if (module->is_fresh && !ARRAY_PUSH(&module->offsets.of, frame_offset(batch, frame)))
            return false;
    }
    /* Inflating takes longest, so it starts first. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = first; i < modules->fresh.count; i++) {
            struct debugged_module *module = &modules->of.items[modules->fresh.items[i]];
            if (debug_info_is_packed(module->info) == (pass == 0))
                hand_over(modules, module);
        }
    }
    return true;
}

static void await_workers(struct debugged_modules *modules)
{
    while (workers_uncollected(modules->workers))
        workers_collect(modules->workers);
}

void debugged_settle(struct debugged_modules *modules)
{
    await_workers(modules);
    ARRAY_EACH(number, &modules->fresh) {
        struct debugged_module *module = &modules->of.items[*number];
        load(modules, module);
        /* Batches that came meanwhile may need further units. */
        if (module->info)
            hand_over(modules, module);
        ARRAY_RELEASE(&module->offsets.of);
        module->is_fresh = false;
    }
    await_workers(modules);
    modules->fresh.count = 0;
}

void debugged_end_batch(struct debugged_modules *modules)
{
    if (++modules->batches % DEBUG_IDLE_BATCHES != 0 || modules->open_bytes <= DEBUG_BUDGET)
        return;
    ARRAY_EACH(module, &modules->of) {
        if (!module->info || modules->batches - module->last_batch <= DEBUG_IDLE_BATCHES)
            continue;
        modules->open_bytes -= debug_info_size(module->info);
        debug_info_free(module->info);
        module->info = NULL;
    }
}

static tbt_status debugged_next(tbt_reader *reader, tbt_batch **batch)
{
    TRY(tbt_reader_next(reader->source, batch));
    if (*batch && !meet_batch((struct debugged_modules *)reader, *batch))
        return session_out_of_memory(reader->session);
    return TBT_OK;
}

tbt_status stage_debugged(tbt_reader **reader, struct debugged_modules **modules)
{
    static const struct reader_ops ops = {.size = sizeof(struct debugged_modules),
                                          .next = debugged_next,
                                          .release = debugged_release};
    tbt_session *session = (*reader)->session;
    struct debugged_modules *stage = *modules = stage_new(reader, &ops, 0);
    if (!stage)
        return session_out_of_memory(session);
    stage->base.keeps_rows = true;
    stage->workers = workers_new(session->settings.threads - 1, prepare);
    return stage->workers ? locator_init(&stage->locator, *reader) : session_out_of_memory(session);
}
