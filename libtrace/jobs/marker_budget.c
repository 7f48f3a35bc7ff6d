/* Shares the room for markers out among their names. */
#include "libtrace/jobs/marker_budget.h"

#include "libtrace/model/firefox_source.h"

enum {
    NAME_CLASSES = 65536 /* names beyond these share their room */
};

static uint64_t class_of(struct marker_head head)
{
    return hash_bytes(0, head.name) % NAME_CLASSES;
}

bool marker_budget_note(struct marker_budget *budget, const tbt_batch *batch)
{
    ARRAY_EACH(record, &batch->records) {
        if (!record_is_marker(batch, record))
            continue;
        struct map_entry *entry =
            map_entry(&budget->bulks, class_of(marker_head_of(batch, record)), 0);
        if (!entry)
            return false;
        entry->value += record->source.length;
        budget->bulk += record->source.length;
    }
    return true;
}

void marker_budget_allow(struct marker_budget *budget, double share)
{
    budget->is_limited = true;
    budget->room = 0;
    for (uint64_t step = UINT64_C(1) << 48; step; step /= 2) {
        uint64_t used = 0;
        ARRAY_EACH(name, &budget->bulks.entries)
            used += MIN(name->value, budget->room + step);
        if ((double)used <= share * (double)budget->bulk)
            budget->room += step;
    }
}

/* Half of a pair would be shown as lasting to the profile's edge, so pairs stay only all together.
 */
static bool stays(const struct marker_budget *budget, const tbt_batch *batch,
                  const struct record *record)
{
    struct marker_head head = marker_head_of(batch, record);
    uint64_t bulk = map_get(&budget->bulks, class_of(head), 0);
    return bulk <= budget->room ||
           (head.phase < PHASE_START &&
            hash_bytes(record->time, batch_bytes(batch, record->source)) % bulk < budget->room);
}

void marker_budget_apply(const struct marker_budget *budget, tbt_batch *batch)
{
    if (!budget->is_limited)
        return;
    size_t kept = 0;
    ARRAY_EACH(record, &batch->records) {
        if (!record_is_marker(batch, record) || stays(budget, batch, record))
            batch->records.items[kept++] = *record;
    }
    batch->records.count = kept;
}
