/* Completes each run's description from another file. What the run itself says always stands. */
#include "libtrace/stages/metadata.h"

#include "libtrace/pipeline/format.h"

struct metadata_stage {
    tbt_reader base;
    uint32_t donor; /* run */
    bool whole;
    struct map periods; /* by event: those that the donor gave */
};

void metadata_fill_properties(struct catalog *catalog, uint32_t run, uint32_t donor, bool whole)
{
    for (size_t i = 0; i < catalog_run(catalog, donor)->properties.count; i++) {
        struct property property = catalog_run(catalog, donor)->properties.items[i];
        const char *key = catalog_text(catalog, property.key);
        if ((whole || !strchr(key, '.')) && run_bytes(catalog, run, key).length == 0)
            run_set(catalog, run, key, catalog_bytes(catalog, property.value));
    }
}

static bool has_event(const struct catalog *catalog, uint32_t run, uint32_t name)
{
    ARRAY_EACH(event, &catalog_run(catalog, run)->events) {
        if (catalog_event(catalog, *event)->name == name)
            return true;
    }
    return false;
}

void metadata_take_events(struct catalog *catalog, uint32_t run, uint32_t donor)
{
    ARRAY_EACH(number, &catalog_run(catalog, donor)->events) {
        const struct event *event = catalog_event(catalog, *number);
        if (!(event->flags & EVENT_NAME_GUESSED) && !has_event(catalog, run, event->name))
            catalog_add_event(
                catalog, (struct event){.run = run, .name = event->name, .period = event->period});
    }
}

/* The Sample After Value of every donor's event that this one could be; 0 if they differ. */
static uint64_t agreed_period(const struct catalog *catalog, const struct event *event,
                              const struct run *donor)
{
    uint64_t period = ABSENT;
    ARRAY_EACH(number, &donor->events) {
        const struct event *other = catalog_event(catalog, *number);
        if (other->name != event->name && !(event->flags & EVENT_NAME_GUESSED))
            continue;
        if (period != ABSENT && period != other->period)
            return 0;
        period = other->period;
    }
    return period == ABSENT ? 0 : period;
}

bool metadata_fill_event(struct catalog *catalog, uint32_t event, uint32_t donor)
{
    struct event *own = catalog_event(catalog, event);
    const struct run *other = catalog_run(catalog, donor);
    if (own->flags & EVENT_NAME_GUESSED && other->events.count == 1 &&
        catalog_run(catalog, own->run)->events.count == 1) {
        own->name = catalog_event(catalog, other->events.items[0])->name;
        own->flags &= ~(unsigned)EVENT_NAME_GUESSED;
    }
    if (own->period || own->frequency || own->unit)
        return false;
    own->period = agreed_period(catalog, own, other);
    return own->period != 0;
}

static tbt_status complete_run(struct metadata_stage *stage, uint32_t run)
{
    tbt_session *session = stage->base.session;
    struct catalog *catalog = session->catalog;
    metadata_fill_properties(catalog, run, stage->donor, stage->whole);

    /* Metadata that lists no event can take the other file's. */
    if (stage->base.format->flags & FORMAT_NO_SAMPLES &&
        catalog_run(catalog, run)->events.count == 0)
        metadata_take_events(catalog, run, stage->donor);
    ARRAY_EACH(event, &catalog_run(catalog, run)->events) {
        if (metadata_fill_event(catalog, *event, stage->donor) &&
            !map_set(&stage->periods, *event, 0, catalog_event(catalog, *event)->period))
            return session_out_of_memory(session);
    }
    return TBT_OK;
}

static tbt_status metadata_next(tbt_reader *reader, tbt_batch **batch)
{
    struct metadata_stage *stage = (struct metadata_stage *)reader;
    TRY(tbt_reader_next(reader->source, batch));
    if (!*batch)
        return TBT_OK;
    ARRAY_EACH(record, &(*batch)->records) {
        if (record->kind == RECORD_RUN)
            TRY(complete_run(stage, record->run));
    }
    if (stage->periods.entries.count == 0)
        return TBT_OK;

    /* A weight that is not the mere count came from the input. */
    ARRAY_EACH(sample, &(*batch)->samples) {
        uint64_t period = map_get(&stage->periods, sample->event, 0);
        uint64_t weight;
        if (period && sample->weight == sample->count &&
            !__builtin_mul_overflow(sample->weight, period, &weight))
            sample->weight = weight;
    }
    return TBT_OK;
}

static void metadata_release(tbt_reader *reader)
{
    map_release(&((struct metadata_stage *)reader)->periods);
}

static void metadata_narrow(tbt_reader *reader, struct time_range range)
{
    reader_narrow(reader->source, range);
}

struct donation {
    const char *name;
    uint32_t run;
};

static tbt_status find_donor(void *context, tbt_batch *batch)
{
    struct donation *donation = context;
    tbt_session *session = batch->session;
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_RUN && !donation->run)
            donation->run = record->run;
        if (record->kind != RECORD_LOSS || record->loss.origin != LOSS_FOUND)
            continue;
        const char *detail = catalog_text(session->catalog, record->loss.detail);
        if (!session->settings.salvage)
            return session_fail(session, TBT_DAMAGED,
                                "%s: damaged: %s; run 'tbtool salvage' on it, or add --salvage",
                                donation->name, detail);
        session_warn(session, "%s: damaged: %s", donation->name, detail);
    }
    return TBT_OK;
}

tbt_status stage_metadata(tbt_reader **reader, tbt_reader *metadata)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct metadata_stage),
        .next = metadata_next,
        .release = metadata_release,
        .narrow = metadata_narrow,
    };
    struct donation donation = {.name = metadata->name};
    TRY(reader_drain(metadata, find_donor, &donation));
    struct metadata_stage *stage = stage_new(reader, &ops, 0);
    if (!stage)
        return session_out_of_memory(metadata->session);
    stage->donor = donation.run;
    stage->whole = metadata->format->flags & FORMAT_NO_SAMPLES;
    return TBT_OK;
}
