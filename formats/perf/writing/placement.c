/* Keeps combined runs apart in one perf.data. */
#include "formats/perf/writing/placement.h"

#include "libtrace/model/label.h"
#include "libtrace/model/module_facts.h"

/* Above any pid that Linux gives out. */
#define FIRST_SPARE_ID (UINT32_C(1) << 22)
/* Modules that are known only by offsets get places of this size, where no process has code. */
#define MADE_UP_BASE (UINT64_C(1) << 44)
#define MADE_UP_LENGTH (UINT64_C(1) << 32)

void placement_release(struct placement *placement)
{
    map_release(&placement->ids);
    map_release(&placement->taken);
    map_release(&placement->build_ids);
    buffer_release(&placement->build_id_feature);
}

uint32_t placement_id(struct placement *placement, uint32_t run, uint32_t id)
{
    tbt_session *session = placement->plan->session;
    /* Every run's idle task is the same. */
    if (!placement->plan->is_combined || id == 0)
        return id;
    struct map_entry *entry =
        map_entry(&placement->ids, catalog_run(session->catalog, run)->id, id);
    if (entry && !entry->value) {
        uint32_t written = id;
        while (written == ABSENT_ID || map_find(&placement->taken, written, 0))
            written = FIRST_SPARE_ID + placement->spare_id++;
        if (written != id)
            session_note(
                session,
                "processes that lack a pid, or share one across runs, are numbered from %u",
                FIRST_SPARE_ID);
        entry->value = (uint64_t)written + 1;
        entry = map_set(&placement->taken, written, 0, 1) ? entry : NULL;
    }
    if (!entry)
        session_out_of_memory(session);
    return entry ? (uint32_t)(entry->value - 1) : id;
}

static tbt_status list_build_id(struct placement *placement, const struct mapping *mapping)
{
    struct catalog *catalog = placement->plan->session->catalog;
    uint32_t build_id = mapping_build_id(catalog, mapping);
    if (!build_id)
        return TBT_OK;
    struct bytes path = module_path(catalog, mapping->module);
    struct map_entry *listed = map_entry(&placement->build_ids, catalog_intern(catalog, path), 0);
    if (!listed)
        return session_out_of_memory(placement->plan->session);
    if (listed->value && listed->value != build_id)
        return session_fail(
            placement->plan->session, TBT_UNUSABLE,
            "%s: perf.data cannot hold two different builds of %.*s; --to tb keeps them apart",
            placement->plan->name, (int)path.length, (const char *)path.data);
    if (!listed->value) {
        placement->build_id_feature.order = placement->plan->layout.order;
        build_id_put(&placement->build_id_feature,
                     &(struct build_id_entry){.id = catalog_bytes(catalog, build_id),
                                              .path = path,
                                              .is_kernel = mapping->flags & MAPPING_KERNEL});
    }
    listed->value = build_id;
    return TBT_OK;
}

/* The same kernel loads at another address on each boot, and is moved onto the first. */
static tbt_status place_kernel(struct placement *placement, struct mapping *mapping,
                               uint64_t *shift)
{
    const struct catalog *catalog = placement->plan->session->catalog;
    struct mapping *kernel = &placement->kernel;
    if (!kernel->length)
        *kernel = *mapping;
    const struct module *first = catalog_module(catalog, kernel->module);
    const struct module *module = catalog_module(catalog, mapping->module);
    const char *first_release = run_text(catalog, kernel->run, PROPERTY_OS_RELEASE);
    const char *release = run_text(catalog, mapping->run, PROPERTY_OS_RELEASE);
    bool is_same_build = first->build_id && module->build_id ? first->build_id == module->build_id
                         : *first_release && *release        ? strcmp(first_release, release) == 0
                                                             : kernel->offset == mapping->offset;
    if (!is_same_build || first->path != module->path)
        return plan_refuse(
            placement->plan,
            "it has room for one kernel, and the inputs' kernels are not known to be the same",
            "--to tb keeps them apart");
    *shift = kernel->offset - mapping->offset;
    *mapping = *kernel;
    return TBT_OK;
}

tbt_status placement_place(struct placement *placement, struct mapping *mapping, bool holds_offsets,
                           uint64_t *shift)
{
    const struct catalog *catalog = placement->plan->session->catalog;
    *shift = 0;
    if (!placement->plan->is_combined)
        return TBT_OK;
    if (holds_offsets) {
        *shift = MADE_UP_BASE + mapping->module * MADE_UP_LENGTH;
        mapping->start = *shift;
        mapping->length = MADE_UP_LENGTH;
        mapping->offset = 0;
        session_note(placement->plan->session,
                     "the input has only offsets, so its modules were given load addresses");
    }
    if (mapping->length == 0)
        return TBT_OK;
    TRY(list_build_id(placement, mapping));
    if (!(mapping->flags & MAPPING_KERNEL))
        mapping->pid = placement_id(placement, mapping->run, mapping->pid);
    else if (bytes_equal(module_path(catalog, mapping->module), bytes_of_text(KERNEL_MODULE)))
        return place_kernel(placement, mapping, shift);
    return TBT_OK;
}
