/* Spools each sample as a moment, and reads those again. */
#include "libtrace/reports/moments.h"

#include "libtrace/jobs/prepare.h"
#include "libtrace/model/timeline.h"
#include "libtrace/reports/run_rows.h"
#include "libtrace/stages/bind/bind.h"

enum {
    MOMENT_VALUES = 5,
    LOSS_VALUES = 4,
};

/* A recording may name its host only at its end. So a moment holds its run in place of a site, and
 * this finds the sites afterwards. */
static bool find_run_sites(struct moments *moments)
{
    if (!ARRAY_EXTEND_TO(&moments->run_sites, moments->session->catalog->runs.count))
        return false;
    for (uint32_t run = 1; run < moments->run_sites.count; run++) {
        const struct row *row = run_row(&moments->stacks, moments->grouping, run, 0);
        if (!row)
            return false;
        moments->run_sites.items[run] = (uint32_t)(row - moments->stacks.rows.items);
    }
    return true;
}

static uint32_t site_of_frame(struct moments *moments, const tbt_batch *batch, uint32_t number)
{
    uint32_t *site = &moments->frame_sites.items[number];
    if (!*site)
        *site = aggregator_own_site(&moments->stacks, batch, &batch->frames.items[number]);
    return *site;
}

static uint32_t site_of_task(struct moments *moments, const struct sample *sample)
{
    const struct catalog *catalog = moments->session->catalog;
    if (grouping_is_of_runs(moments->grouping))
        return catalog_event(catalog, sample->event)->run;
    struct call_site key = grouping_task_site(moments->grouping, catalog, sample, true);
    struct row *row = aggregator_row(&moments->stacks, &key);
    if (row)
        grouping_name_task(moments->grouping, sample, row);
    return row ? (uint32_t)(row - moments->stacks.rows.items) : 0;
}

/* NULL when out of memory. */
static struct moment_event *event_of(struct moments *moments, uint32_t id)
{
    const struct catalog *catalog = moments->session->catalog;
    uint32_t name = catalog_event(catalog, id)->name;
    uint64_t number = map_get(&moments->event_numbers, name, 0);
    if (number)
        return &moments->events.items[number - 1];
    struct moment_event event = {.name = name,
                                 .event = id,
                                 .is_of_spans =
                                     strcmp(catalog_text(catalog, name), SPAN_EVENT) == 0,
                                 .time = NO_TIME_RANGE};
    return ARRAY_PUSH(&moments->events, event) &&
                   map_set(&moments->event_numbers, name, 0, moments->events.count)
               ? ARRAY_LAST(&moments->events)
               : NULL;
}

static void put_moment(struct moments *moments, struct moment_event *event,
                       struct timed_weight moment)
{
    event->samples += moment.samples;
    if (moment.time == ABSENT) {
        event->untimed_samples += moment.samples;
        event->untimed_weight += moment.weight;
        return;
    }
    time_range_include(&event->time, moment.time);
    if (moment.lasts && moment.weight)
        time_range_include(&event->time,
                           moment.time + MIN(moment.weight - 1, ABSENT - 1 - moment.time));
    value_spool_put(&moments->spool, (uint64_t)(event - moments->events.items) << 1 | moment.lasts);
    value_spool_put(&moments->spool, zigzag(moment.time - moments->time));
    value_spool_put(&moments->spool, moment.samples);
    value_spool_put(&moments->spool, moment.weight);
    value_spool_put(&moments->spool, moment.site);
    moments->time = moment.time;
}

static bool put_sample(struct moments *moments, const tbt_batch *batch, const struct sample *sample)
{
    uint32_t site = grouping_is_of_frames(moments->grouping)
                        ? site_of_frame(moments, batch, batch->nodes.items[sample->stack].frame)
                        : site_of_task(moments, sample);
    for (uint32_t i = 0; site && i <= sample->counters.length; i++) {
        struct counter value = row_value(batch, sample, i);
        if (i > 0 && !value.weight)
            continue;
        struct moment_event *event = event_of(moments, value.event);
        if (!event)
            return false;
        event->led += i == 0 ? sample->count : 0;
        bool lasts = i == 0 && (sample->count == 0 || event->is_of_spans);
        put_moment(moments, event,
                   (struct timed_weight){sample->time, sample->count, value.weight, site, lasts});
    }
    return site != 0;
}

static void put_loss(struct moments *moments, const struct record *record)
{
    const struct loss *loss = &record->loss;
    if (loss->repaired || loss->samples == 0 || loss->kind == LOSS_HEADER)
        return;
    struct time_range time = NO_TIME_RANGE;
    time_range_include(&time, record->time);
    time_range_include(&time, loss->end_time);
    value_spool_put(&moments->losses, time.first);
    value_spool_put(&moments->losses, time.last);
    value_spool_put(&moments->losses, loss->samples == ABSENT ? 0 : loss->samples);
    value_spool_put(&moments->losses, time.first == ABSENT && (loss->kind == LOSS_TRUNCATED ||
                                                               loss->kind == LOSS_UNFINISHED));
}

static tbt_status put_batch(void *context, tbt_batch *batch)
{
    struct moments *moments = context;
    moments->frame_sites.count = 0;
    if (!ARRAY_EXTEND_TO(&moments->frame_sites, batch->frames.count))
        return session_out_of_memory(batch->session);
    ARRAY_EACH(sample, &batch->samples) {
        if (!put_sample(moments, batch, sample))
            return session_out_of_memory(batch->session);
    }
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_LOSS)
            put_loss(moments, record);
    }
    return session_check(batch->session);
}

tbt_status moments_gather(struct moments *moments, tbt_reader **reader)
{
    tbt_session *session = moments->session;
    tbt_grouping grouping = moments->grouping;
    if (!grouping_makes_rows(grouping))
        return session_fail(session, TBT_BAD_REQUEST,
                            "timeline goes by what top goes by; --event chooses an event");
    TRY(grouping_is_of_frames(grouping) ? tbt_reader_resolve(reader) : stage_bind(reader));
    TRY(prepare_for_counting(reader));
    moments->spool.session = moments->losses.session = session;
    if (!aggregator_init(&moments->stacks, session->catalog, grouping_detail(grouping)))
        return session_out_of_memory(session);
    TRY(reader_drain(*reader, put_batch, moments));
    if (grouping_is_of_runs(grouping) && !find_run_sites(moments))
        return session_out_of_memory(session);
    /* A reader may learn an event's name late. */
    ARRAY_EACH(event, &moments->events)
        event->name = catalog_event(session->catalog, event->event)->name;
    return ARRAY_EXTEND_TO(&moments->names, moments->stacks.sites.of.count)
               ? TBT_OK
               : session_out_of_memory(session);
}

void moments_release(struct moments *moments)
{
    ARRAY_RELEASE(&moments->events);
    aggregator_release(&moments->stacks);
    map_release(&moments->event_numbers);
    ARRAY_RELEASE(&moments->frame_sites);
    ARRAY_RELEASE(&moments->run_sites);
    ARRAY_RELEASE(&moments->names);
    value_spool_release(&moments->spool);
    value_spool_release(&moments->losses);
}

const struct moment_event *moments_choose(const struct moments *moments)
{
    const struct moment_event *best = NULL;
    ARRAY_EACH(event, &moments->events) {
        int order = best ? COMPARE(event->is_of_spans, best->is_of_spans) : 1;
        order = order ? order : COMPARE(event->led, best->led);
        order = order ? order : COMPARE(event->samples, best->samples);
        if ((order ? order : COMPARE(best->event, event->event)) > 0)
            best = event;
    }
    return best;
}

void moments_rewind(struct moments *moments)
{
    value_spool_seek(&moments->spool, 0);
    moments->left = moments->spool.count / MOMENT_VALUES;
    moments->time = 0;
}

bool moments_next(struct moments *moments, const struct moment_event *event,
                  struct timed_weight *moment)
{
    while (moments->left) {
        moments->left--;
        uint64_t kind = value_spool_take(&moments->spool);
        moment->lasts = kind & 1;
        moment->time = moments->time += unzigzag(value_spool_take(&moments->spool));
        moment->samples = value_spool_take(&moments->spool);
        moment->weight = value_spool_take(&moments->spool);
        moment->site = (uint32_t)value_spool_take(&moments->spool);
        if (moments->run_sites.count)
            moment->site = moments->run_sites.items[moment->site];
        if (moments->events.items[kind >> 1].name == event->name)
            return true;
    }
    return false;
}

void moments_rewind_losses(struct moments *moments)
{
    value_spool_seek(&moments->losses, 0);
    moments->left = moments->losses.count / LOSS_VALUES;
}

bool moments_next_loss(struct moments *moments, struct moment_loss *loss)
{
    if (!moments->left)
        return false;
    moments->left--;
    loss->time.first = value_spool_take(&moments->losses);
    loss->time.last = value_spool_take(&moments->losses);
    loss->samples = value_spool_take(&moments->losses);
    loss->is_at_end = value_spool_take(&moments->losses);
    return true;
}

uint32_t moments_name(struct moments *moments, uint32_t site)
{
    struct catalog *catalog = moments->session->catalog;
    uint32_t *name = &moments->names.items[site];
    if (!*name) {
        struct buffer text = {0};
        rows_put_name(&moments->stacks, site, moments->grouping, &text);
        *name = catalog_intern(catalog, buffer_bytes(&text));
        catalog->failed |= text.failed;
        buffer_release(&text);
    }
    return *name;
}
