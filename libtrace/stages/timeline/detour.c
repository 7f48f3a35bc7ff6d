/* A stage that sends the rest of its stream through further stages, once it shows their need. */
#include "libtrace/stages/timeline/detour.h"

#include "libtrace/model/trace_source.h"

typedef bool detour_sign(const tbt_batch *batch);

struct detour {
    tbt_reader base;
    detour_sign *is_needed;
    detour_builder *build;
    tbt_reader *stages;
    struct map runs;     /* announced so far, which the further stages have to hear of too */
    tbt_batch *start[2]; /* those announcements, and the batch that showed the need */
};

/* The first reader of the further stages. */
struct detour_entry {
    tbt_reader base;
    struct detour *detour;
};

static tbt_status entry_next(tbt_reader *reader, tbt_batch **batch)
{
    struct detour *detour = ((struct detour_entry *)reader)->detour;
    for (size_t i = 0; i < COUNT_OF(detour->start) && !*batch; i++) {
        *batch = detour->start[i];
        detour->start[i] = NULL;
    }
    return *batch ? TBT_OK : tbt_reader_next(detour->base.source, batch);
}

static tbt_status turn_off(struct detour *detour)
{
    static const struct reader_ops ops = {.size = sizeof(struct detour_entry), .next = entry_next};
    TRY(reader_new_batch(&detour->base, 0, &detour->start[0]));
    ARRAY_EACH(run, &detour->runs.entries)
        batch_announce_run(detour->start[0], (uint32_t)run->first);
    struct detour_entry *entry = reader_new(detour->base.session, &ops, &detour->stages);
    if (!entry)
        return session_out_of_memory(detour->base.session);
    entry->detour = detour;
    entry->base.name = detour->base.name;
    entry->base.format = detour->base.format;
    entry->base.traits = detour->base.source->traits;
    return detour->build(&detour->stages);
}

static tbt_status detour_next(tbt_reader *reader, tbt_batch **batch)
{
    struct detour *detour = (struct detour *)reader;
    if (detour->stages)
        return tbt_reader_next(detour->stages, batch);
    TRY(tbt_reader_next(reader->source, batch));
    if (!*batch)
        return TBT_OK;
    if (detour->is_needed(*batch)) {
        detour->start[1] = *batch;
        *batch = NULL;
        TRY(turn_off(detour));
        return tbt_reader_next(detour->stages, batch);
    }
    ARRAY_EACH(record, &(*batch)->records) {
        if (record->kind == RECORD_RUN)
            (*batch)->failed |= !map_set(&detour->runs, record->run, 0, 1);
    }
    return TBT_OK;
}

static void detour_release(tbt_reader *reader)
{
    struct detour *detour = (struct detour *)reader;
    tbt_reader_free(detour->stages);
    tbt_batch_free(detour->start[0]);
    tbt_batch_free(detour->start[1]);
    map_release(&detour->runs);
}

static tbt_status detour_recall_tally(tbt_reader *reader, struct tally *tally, bool *recalled)
{
    return reader_recall_tally(reader->source, tally, recalled);
}

static void detour_narrow(tbt_reader *reader, struct time_range range)
{
    reader_narrow(reader->source, range);
}

static tbt_status add_detour(tbt_reader **reader, detour_sign *is_needed, detour_builder *build,
                             unsigned traits)
{
    static const struct reader_ops ops = {.size = sizeof(struct detour),
                                          .next = detour_next,
                                          .release = detour_release,
                                          .recall_tally = detour_recall_tally,
                                          .narrow = detour_narrow};
    struct detour *detour = stage_new(reader, &ops, traits);
    if (!detour)
        return session_out_of_memory((*reader)->session);
    detour->base.keeps_rows = true;
    detour->is_needed = is_needed;
    detour->build = build;
    return TBT_OK;
}

/* A trace's tables may come before its first row, in batches that are not marked as a timeline. */
static bool shows_timeline(const tbt_batch *batch)
{
    const struct catalog *catalog = batch->session->catalog;
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_RUN && run_is_trace(catalog, record->run))
            return true;
    }
    return batch->flags & BATCH_TIMELINE;
}

static bool shows_samples(const tbt_batch *batch)
{
    ARRAY_EACH(row, &batch->samples) {
        if (row->shape == SHAPE_SAMPLE)
            return true;
    }
    return false;
}

static bool shows_perfetto(const tbt_batch *batch)
{
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_RUN &&
            run_is_of(batch->session->catalog, record->run, PERFETTO_FORMAT))
            return true;
    }
    return false;
}

static bool shows_other_than_perfetto(const tbt_batch *batch)
{
    const struct catalog *catalog = batch->session->catalog;
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_RUN && !run_is_of(catalog, record->run, PERFETTO_FORMAT))
            return true;
    }
    return false;
}

tbt_status stage_detour_by_origin(tbt_reader **reader, bool is_perfetto, detour_builder *build,
                                  unsigned traits)
{
    return add_detour(reader, is_perfetto ? shows_perfetto : shows_other_than_perfetto, build,
                      traits);
}

tbt_status stage_detour(tbt_reader **reader, detour_builder *build, unsigned traits)
{
    return add_detour(reader, shows_timeline, build, traits);
}

tbt_status stage_detour_for_samples(tbt_reader **reader, detour_builder *build, unsigned traits)
{
    return add_detour(reader, shows_samples, build, traits);
}
