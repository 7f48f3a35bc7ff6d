/* Downsampling to a rate. An event has one factor, which writers need before its first sample, so
 * this stage holds the stream back until it has counted it. */
#include "libtrace/stages/downsample/rate.h"

#include "libtrace/io/spool.h"
#include "libtrace/model/run_time.h"
#include "libtrace/model/tally.h"
#include "libtrace/stages/downsample/downsample.h"

enum {
    HOLDING_BUDGET = 16 * MIB,
    /* A live recording may go on for days, so it is judged by this much of its start. */
    LIVE_SECONDS = 10,
};

static const double second = 1e9;

/* Parts of one recording are counted together, so the keys are run ids. */
struct rate {
    tbt_reader base;
    double wanted;
    bool has_counted;
    struct map samples; /* by run id and event name */
    struct map firsts;  /* the complement of the earliest time, so that 0 is none */
    struct map lasts;
    struct spool held;
    size_t released;
};

static uint64_t run_id_of(const struct catalog *catalog, uint32_t event)
{
    return catalog_run(catalog, catalog_event(catalog, event)->run)->id;
}

static bool raise_to(struct map *map, uint64_t run_id, uint64_t value)
{
    struct map_entry *entry = map_entry(map, run_id, 0);
    if (entry)
        entry->value = MAX(entry->value, value);
    return entry != NULL;
}

static bool count(struct rate *rate, uint32_t event, uint64_t samples, struct time_range time)
{
    const struct catalog *catalog = rate->base.session->catalog;
    uint64_t run_id = run_id_of(catalog, event);
    struct map_entry *entry =
        map_entry(&rate->samples, run_id, catalog_event(catalog, event)->name);
    if (!entry)
        return false;
    entry->value += samples;
    return time.first == ABSENT || (raise_to(&rate->firsts, run_id, ~time.first) &&
                                    raise_to(&rate->lasts, run_id, time.last));
}

/* In seconds; negative if it is unknown. */
static double duration_of(const struct rate *rate, uint32_t event)
{
    const struct catalog *catalog = rate->base.session->catalog;
    uint64_t run_id = run_id_of(catalog, event);
    if (map_find(&rate->firsts, run_id, 0))
        return (double)(map_get(&rate->lasts, run_id, 0) - ~map_get(&rate->firsts, run_id, 0)) /
               second;
    uint32_t run = catalog_event(catalog, event)->run;
    uint64_t duration = run_duration(catalog, run, NO_TIME_RANGE);
    return duration ? (double)duration / second : -1;
}

static double samples_of(const struct rate *rate, uint32_t event)
{
    const struct catalog *catalog = rate->base.session->catalog;
    return (double)map_get(&rate->samples, run_id_of(catalog, event),
                           catalog_event(catalog, event)->name);
}

static double factor_for_rate(const tbt_reader *source, uint32_t event)
{
    const struct rate *rate = (const struct rate *)source;
    return samples_of(rate, event) / MAX(duration_of(rate, event) * rate->wanted, 1.0);
}

static tbt_status hold_and_count(struct rate *rate)
{
    uint32_t event = 0;
    for (;;) {
        tbt_batch *batch;
        TRY(tbt_reader_next(rate->base.source, &batch));
        if (!batch)
            return TBT_OK;
        ARRAY_EACH(sample, &batch->samples) {
            event = sample->event;
            batch->failed |=
                !count(rate, event, sample->count, (struct time_range){sample->time, sample->time});
        }
        bool stalled = batch->flags & BATCH_FLUSH;
        batch->flags &= BATCH_INHERITED;
        bool is_live = stalled && event && duration_of(rate, event) >= LIVE_SECONDS;
        if (is_live) {
            batch->flags |= BATCH_FLUSH;
            session_note(rate->base.session,
                         "the input is live, so its rates are judged by its first %.0f seconds",
                         duration_of(rate, event));
        }
        TRY(spool_put(&rate->held, batch));
        if (is_live)
            return TBT_OK;
    }
}

static tbt_status require_durations(const struct rate *rate)
{
    tbt_session *session = rate->base.session;
    for (uint32_t id = 1; id < session->catalog->events.count; id++) {
        if (samples_of(rate, id) > 0 && duration_of(rate, id) < 0)
            return session_fail(session, TBT_BAD_REQUEST,
                                "%s: its samples have no times, and so no rate; use --factor or "
                                "--max-size",
                                rate->base.name);
    }
    return TBT_OK;
}

static tbt_status rate_next(tbt_reader *reader, tbt_batch **batch)
{
    struct rate *rate = (struct rate *)reader;
    if (!rate->has_counted) {
        rate->has_counted = true;
        TRY(hold_and_count(rate));
        TRY(require_durations(rate));
    }
    return rate->held.held ? spool_take(&rate->held, rate->released++, batch)
                           : tbt_reader_next(reader->source, batch);
}

static void rate_release(tbt_reader *reader)
{
    struct rate *rate = (struct rate *)reader;
    map_release(&rate->samples);
    map_release(&rate->firsts);
    map_release(&rate->lasts);
    spool_release(&rate->held);
}

tbt_status stage_downsample_to_rate(tbt_reader **reader, double per_second,
                                    const struct tally *tally)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct rate), .next = rate_next, .release = rate_release};
    tbt_session *session = (*reader)->session;
    struct rate *rate = stage_new(reader, &ops, 0);
    if (!rate)
        return session_out_of_memory(session);
    rate->wanted = per_second;
    spool_init(&rate->held, session, HOLDING_BUDGET);
    rate->has_counted = tally->runs.count == 1 && tally->time.first != ABSENT;
    for (uint32_t id = 1; rate->has_counted && id < tally->events.count; id++) {
        if (!count(rate, id, tally->events.items[id].samples, tally->time))
            return session_out_of_memory(session);
    }
    return stage_downsample(reader, factor_for_rate);
}
