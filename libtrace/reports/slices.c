/* Ranks a batch's rows by the name of their event, and copies each stretch. */
#include "libtrace/reports/slices.h"

#include "libtrace/base/ranking.h"
#include "libtrace/model/copier.h"

enum {
    MOST_UNSLICED_NAMES = 64
};

static uint32_t name_of(const tbt_batch *batch, size_t row)
{
    return catalog_event(batch->session->catalog, batch->samples.items[row].event)->name;
}

static bool is_crowded(tbt_batch *batch)
{
    if (batch->session->catalog->events.count <= MOST_UNSLICED_NAMES || batch->counters.count)
        return false;
    struct map names = {0};
    for (size_t row = 0; row < batch->samples.count && names.entries.count <= MOST_UNSLICED_NAMES;
         row++) {
        if (row == 0 || name_of(batch, row) != name_of(batch, row - 1))
            batch->failed |= !map_entry(&names, name_of(batch, row), 0);
    }
    bool has_many = names.entries.count > MOST_UNSLICED_NAMES;
    map_release(&names);
    return has_many;
}

tbt_status slices_by_event(tbt_batch *batch, slice_consumer *consume, void *context)
{
    if (!is_crowded(batch))
        return batch->failed ? session_out_of_memory(batch->session) : consume(context, batch);
    struct ranking rows = {0};
    struct copier copier = {0};
    tbt_batch *slice = tbt_batch_new(batch->session);
    bool has_room = slice != NULL;
    for (size_t row = 0; row < batch->samples.count && has_room; row++)
        has_room = ranking_add(&rows, name_of(batch, row), row);
    tbt_status status =
        has_room && ranking_sort(&rows) ? TBT_OK : session_out_of_memory(batch->session);
    for (size_t rank = 0; rank < rows.of.count && status == TBT_OK;) {
        batch_clear(slice);
        copier_begin(&copier, batch, slice);
        for (uint64_t name = rows.of.items[rank].key;
             rank < rows.of.count && rows.of.items[rank].key == name; rank++)
            copier_copy_sample(&copier, &batch->samples.items[rows.of.items[rank].item]);
        status =
            batch_failed(slice) ? session_out_of_memory(batch->session) : consume(context, slice);
    }
    tbt_batch_free(slice);
    copier_release(&copier);
    ranking_release(&rows);
    return status;
}
