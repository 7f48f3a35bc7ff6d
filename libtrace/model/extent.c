/* Gathers an extent from batches. */
#include "libtrace/model/extent.h"

#include "libtrace/model/run_time.h"

void extent_add_run(struct extent *extent, const struct catalog *catalog, uint32_t run,
                    struct time_range time)
{
    if (time.first == ABSENT)
        return;
    time_range_include(&extent->time, time.first);
    time_range_include(&extent->time, time.last);
    extent->recording = catalog_run(catalog, run)->id;
    uint64_t offset;
    if (!run_wall_offset(catalog, run, &offset)) {
        extent->has_undated = true;
        return;
    }
    if (extent->wall.first == ABSENT)
        extent->offset = offset;
    extent->has_several_clocks |= !offsets_agree(extent->offset, offset);
    time_range_include(&extent->wall, time.first + offset);
    time_range_include(&extent->wall, time.last + offset);
}

void extent_add_batch(struct extent *extent, const tbt_batch *batch)
{
    const struct catalog *catalog = batch->session->catalog;
    uint32_t run = 0;
    struct time_range time = NO_TIME_RANGE;
    ARRAY_EACH(row, &batch->samples) {
        uint32_t own_run = catalog_event(catalog, row->event)->run;
        if (own_run != run) {
            extent_add_run(extent, catalog, run, time);
            run = own_run;
            time = NO_TIME_RANGE;
        }
        time_range_include(&time, row->time);
        time_range_include(&time, row_end(row));
    }
    extent_add_run(extent, catalog, run, time);
}
