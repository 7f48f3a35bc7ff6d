/* Passes all items from one sorter to another, and shifts their times on the way. */
#include "libtrace/stages/order/common_clock.h"

#include "libtrace/model/run_time.h"

/* A clock that is ahead of the wall clock would have started before 1970. */
static bool has_usable_offset(const struct catalog *catalog, uint32_t run, uint64_t *offset)
{
    return run_wall_offset(catalog, run, offset) && *offset <= INT64_MAX;
}

static tbt_status plan_shifts(tbt_session *session, const struct map *runs, struct map *shifts)
{
    struct catalog *catalog = session->catalog;
    uint64_t earliest = ABSENT, offset;
    bool has_undated = false;
    ARRAY_EACH(run, &runs->entries) {
        if (has_usable_offset(catalog, (uint32_t)run->first, &offset))
            earliest = MIN(earliest, offset);
        else
            has_undated = true;
    }
    ARRAY_EACH(entry, &runs->entries) {
        uint32_t run = (uint32_t)entry->first;
        if (!has_usable_offset(catalog, run, &offset) || offsets_agree(offset, earliest))
            continue;
        if (!map_set(shifts, run, 0, offset - earliest))
            return session_out_of_memory(session);
        run_set_number(catalog, run, PROPERTY_WALL_OFFSET, earliest);
    }
    if (shifts->entries.count && has_undated)
        session_warn(session, "some runs have no wall clock, and are not aligned with the others");
    return session_check(session);
}

static void shift_time(uint64_t *time, uint64_t shift)
{
    *time += *time == ABSENT ? 0 : MIN(shift, ABSENT - 1 - *time);
}

static void shift_mapping(const struct map *shifts, struct mapping *mapping)
{
    if (mapping->since)
        shift_time(&mapping->since, map_get(shifts, mapping->run, 0));
}

static void shift_batch(const struct map *shifts, tbt_batch *batch)
{
    const struct catalog *catalog = batch->session->catalog;
    ARRAY_EACH(row, &batch->samples)
        shift_time(&row->time, map_get(shifts, catalog_event(catalog, row->event)->run, 0));
    ARRAY_EACH(mapping, &batch->mappings)
        shift_mapping(shifts, mapping);
    ARRAY_EACH(record, &batch->records) {
        uint64_t shift = map_get(shifts, record->run, 0);
        shift_time(&record->time, shift);
        if (record->kind == RECORD_MAPPING)
            shift_mapping(shifts, &record->mapping);
        else if (record->kind == RECORD_LOSS)
            shift_time(&record->loss.end_time, shift);
    }
}

static tbt_status pass_on(const struct map *shifts, struct sorter *from, struct sorter *to)
{
    for (;;) {
        tbt_batch *batch = NULL;
        tbt_status status = sorter_take(from, ABSENT, &batch);
        if (status != TBT_OK || !batch) {
            tbt_batch_free(batch);
            return status;
        }
        shift_batch(shifts, batch);
        TRY(sorter_put(to, batch));
    }
}

tbt_status common_clock_impose(struct sorter *sorter, const struct map *runs, struct sorter *spare,
                               struct sorter **sorted)
{
    struct map shifts = {0};
    tbt_status status = plan_shifts(sorter->session, runs, &shifts);
    *sorted = shifts.entries.count ? spare : sorter;
    if (status == TBT_OK && shifts.entries.count)
        status = pass_on(&shifts, sorter, spare);
    map_release(&shifts);
    return status;
}
