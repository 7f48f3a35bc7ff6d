/* Sorts a batch's user mappings by process and address. Those that replaced each other overlap. */
#include "libtrace/stages/symbols/mapping_index.h"

#include "libtrace/session/session.h"

static int compare_processes(const struct indexed_mapping *one, const struct indexed_mapping *other)
{
    return one->run_id != other->run_id ? COMPARE(one->run_id, other->run_id)
                                        : COMPARE(one->pid, other->pid);
}

static int compare_entries(const void *left, const void *right)
{
    const struct indexed_mapping *one = left;
    const struct indexed_mapping *other = right;
    int order = compare_processes(one, other);
    order = order ? order : COMPARE(one->start, other->start);
    return order ? order : COMPARE(one->mapping, other->mapping);
}

bool mapping_index_build(struct mapping_index *index, const tbt_batch *batch)
{
    index->batch = batch;
    index->sorted.count = 0;
    for (uint32_t id = 1; id < batch->mappings.count; id++) {
        const struct mapping *mapping = &batch->mappings.items[id];
        struct indexed_mapping entry = {
            .run_id = catalog_run(batch->session->catalog, mapping->run)->id,
            .start = mapping->start,
            .reach = mapping->start + MIN(mapping->length, UINT64_MAX - mapping->start),
            .pid = mapping->pid,
            .mapping = id};
        if (!(mapping->flags & MAPPING_KERNEL) && !ARRAY_PUSH(&index->sorted, entry))
            return false;
    }
    index->is_sorted = false;
    return true;
}

static void sort(struct mapping_index *index)
{
    index->is_sorted = true;
    ARRAY_SORT(&index->sorted, compare_entries);
    struct indexed_mapping *entries = index->sorted.items;
    for (size_t i = 1; i < index->sorted.count; i++) {
        if (compare_processes(&entries[i - 1], &entries[i]) == 0)
            entries[i].reach = MAX(entries[i].reach, entries[i - 1].reach);
    }
}

void mapping_index_release(struct mapping_index *index)
{
    ARRAY_RELEASE(&index->sorted);
}

/* How many of the entries come before `key`. */
static size_t rank_of(const struct indexed_mapping *entries, size_t count,
                      const struct indexed_mapping *key)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (compare_entries(&entries[middle], key) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

struct memory_view mapping_index_view(struct mapping_index *index, uint64_t run_id,
                                      const struct sample *sample)
{
    if (!index->is_sorted)
        sort(index);
    struct indexed_mapping key = {.run_id = run_id, .pid = sample->pid};
    size_t first = rank_of(index->sorted.items, index->sorted.count, &key);
    key.start = UINT64_MAX;
    size_t count = rank_of(index->sorted.items, index->sorted.count, &key) - first;
    return (struct memory_view){index->batch->mappings.items,
                                count ? &index->sorted.items[first] : NULL, count,
                                .time = sample->time};
}

/* For an entry whose mapping has been found, and at whose start no earlier one reaches. */
static void remember(struct memory_view *view, const struct indexed_mapping *entry)
{
    bool is_last = entry == &view->entries[view->count - 1];
    view->recent = entry->mapping;
    view->recent_start = entry->start;
    view->recent_length =
        (is_last ? entry->reach : MIN(entry->reach, entry[1].start)) - entry->start;
}

uint32_t memory_view_search(struct memory_view *view, uint64_t address)
{
    if (view->count == 0)
        return 0;
    /* The search has no branches to mispredict. */
    const struct indexed_mapping *last = view->entries;
    for (size_t left = view->count; left > 1; left -= left / 2)
        last += last[left / 2].start <= address ? left / 2 : 0;
    uint32_t best = 0;
    for (size_t i = (size_t)(last - view->entries) + (last->start <= address);
         i > 0 && view->entries[i - 1].reach > address; i--) {
        uint32_t id = view->entries[i - 1].mapping;
        const struct mapping *mapping = &view->mappings[id];
        if (address - mapping->start < mapping->length && mapping->since <= view->time &&
            (!best || mapping->since > view->mappings[best].since))
            best = id;
    }
    if (best == last->mapping && (last == view->entries || last[-1].reach <= last->start))
        remember(view, last);
    return best;
}
