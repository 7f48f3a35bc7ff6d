/* Writes batches as records. */
#include "formats/perf/writing/emitter.h"

#include "formats/perf/structure/simpleperf.h"
#include "libtrace/model/copier.h"

enum {
    ID_INDEX_ENTRY_SIZE = 4 * WORD,
    MOST_OPEN_COOKIES = 1 << 18,
};

void emitter_init(struct emitter *emitter, struct container *container)
{
    struct plan *plan = container->plan;
    struct output *output = container->output;
    *emitter = (struct emitter){
        .container = container,
        .plan = plan,
        .output = output,
        .placement = {.plan = plan},
        .restater = {.catalog = plan->session->catalog,
                     .layout = &plan->layout,
                     .out = &output->pending},
        .times = NO_TIME_RANGE,
        .binaries = {.plan = plan},
        .auxtrace_index = {.order = plan->layout.order},
    };
    ARRAY_EACH(event, &plan->layout.events)
        emitter->joins_chains |= catalog_event(plan->session->catalog, event->event)->factor > 1;
}

void emitter_release(struct emitter *emitter)
{
    placement_release(&emitter->placement);
    restater_release(&emitter->restater);
    sample_encoder_release(&emitter->encoder);
    ARRAY_RELEASE(&emitter->node_times);
    ARRAY_RELEASE(&emitter->needs);
    map_release(&emitter->open_cookies);
    buffer_release(&emitter->losses.listed);
    binary_watch_release(&emitter->binaries);
    buffer_release(&emitter->auxtrace_index);
}

static uint64_t written_time(const struct sample *sample)
{
    return sample->time == ABSENT ? 0 : sample->time;
}

/* Gives each node the time of the earliest sample that passes through it. */
static bool date_nodes(struct emitter *emitter, const tbt_batch *batch, uint64_t *all_needed_at)
{
    if (!ARRAY_RESERVE(&emitter->node_times, batch->nodes.count))
        return false;
    uint64_t *times = emitter->node_times.items;
    memset(times, 0xff, batch->nodes.count * sizeof *times);
    *all_needed_at = ABSENT;
    ARRAY_EACH(sample, &batch->samples) {
        times[sample->stack] = MIN(times[sample->stack], written_time(sample));
        if (sample_needs_all_mappings(batch, sample))
            *all_needed_at = MIN(*all_needed_at, written_time(sample));
    }
    for (uint32_t node = (uint32_t)batch->nodes.count - 1; node > 0; node--) {
        uint32_t caller = batch_caller_of(batch, node);
        times[caller] = MIN(times[caller], times[node]);
    }
    return true;
}

static tbt_status find_needs(struct emitter *emitter, const tbt_batch *batch)
{
    uint64_t all_needed_at;
    emitter->needs.count = 0;
    if (!date_nodes(emitter, batch, &all_needed_at) ||
        !ARRAY_RESERVE(&emitter->needs, batch->mappings.count) ||
        !ARRAY_EXTEND_TO(&emitter->encoder.shifts, batch->mappings.count))
        return session_out_of_memory(emitter->plan->session);
    ARRAY_EACH(mapping, &batch->mappings) {
        uint64_t time =
            mapping->flags & MAPPING_KERNEL ? ABSENT : MAX(all_needed_at, mapping->since);
        emitter->needs.items[emitter->needs.count++] =
            (struct need){.time = time, .mapping = *mapping};
    }
    for (uint32_t node = 1; node < batch->nodes.count; node++) {
        const struct frame *frame = batch_frame_of(batch, node);
        struct need *need = &emitter->needs.items[frame->mapping];
        if (emitter->node_times.items[node] == ABSENT)
            continue;
        if (frame->form == FRAME_NAME)
            return plan_refuse(emitter->plan, "the input has names, but no addresses",
                               "write tb, pprof, speedscope or folded");
        if (frame->symbol && frame->form == FRAME_ADDRESS && need->mapping.length == 0)
            session_warn(emitter->plan->session,
                         "the input does not say where its modules were loaded, so "
                         "perf will not find its functions' names");
        else if (frame->symbol && !run_is_of(batch->session->catalog, need->mapping.run, "perf"))
            session_note(emitter->plan->session,
                         "perf.data has no place for functions' names, so perf needs the binaries; "
                         "a .tb keeps them");
        need->time = MIN(need->time, emitter->node_times.items[node]);
        need->holds_offsets |= frame->form == FRAME_OFFSET;
    }
    return TBT_OK;
}

static void watch_binary(struct emitter *emitter, const struct mapping *mapping,
                         struct bytes source)
{
    uint64_t before = emitter->binaries.recorded_by;
    binary_watch_notice(&emitter->binaries, mapping, source);
    if (emitter->binaries.recorded_by == before)
        return;
    struct buffer date = {.order = emitter->plan->layout.order};
    buffer_put_u64(&date, emitter->binaries.recorded_by);
    container_note(emitter->container, FEATURE_TBTOOL_RECORDED_BY, &date);
}

static tbt_status restate_mappings(struct emitter *emitter, const tbt_batch *batch)
{
    TRY(find_needs(emitter, batch));
    struct need *needs = emitter->needs.items;
    needs[0].time = ABSENT;
    for (size_t i = 1; i < emitter->needs.count; i++) {
        if (needs[i].time == ABSENT)
            continue;
        watch_binary(emitter, &needs[i].mapping, bytes_of(NULL, 0));
        TRY(placement_place(&emitter->placement, &needs[i].mapping, needs[i].holds_offsets,
                            &emitter->encoder.shifts.items[i]));
    }
    return restate_needs(&emitter->restater, needs, emitter->needs.count)
               ? TBT_OK
               : session_out_of_memory(emitter->plan->session);
}

/* Whether a row with a deferred chain is to be written with the user frames that it has got. */
static bool joins_chain(struct emitter *emitter, const tbt_batch *batch, const struct sample *row)
{
    uint64_t cookie;
    if (!deferred_cookie_of_row(batch, row, &cookie))
        return false;
    uint32_t outermost = row->stack;
    while (batch_caller_of(batch, outermost))
        outermost = batch_caller_of(batch, outermost);
    if (emitter->joins_chains && outermost != row->stack &&
        batch_frame_of(batch, outermost)->mode == MODE_USER)
        return true;
    if (emitter->open_cookies.entries.count >= MOST_OPEN_COOKIES)
        map_clear(&emitter->open_cookies);
    emitter->output->pending.failed |= !map_set(&emitter->open_cookies, cookie, 0, 1);
    return false;
}

static tbt_status put_sample(struct emitter *emitter, const tbt_batch *batch,
                             const struct sample *sample)
{
    struct plan *plan = emitter->plan;
    struct sample_route *route =
        sample->event < plan->routes.count ? &plan->routes.items[sample->event] : NULL;
    if (!route || !route->to)
        return plan_refuse(plan, "an event was added after the first samples",
                           "'tbtool merge' sees all events first");
    route->siblings = plan->routes.items;
    struct sample_route joining;
    if (route->from.flags & ATTR_DEFER_CHAIN && route->keeps_chain &&
        joins_chain(emitter, batch, sample)) {
        joining = *route;
        joining.keeps_chain = false;
        route = &joining;
    }
    if (!sample_encode(&emitter->encoder, route, batch, sample, &emitter->output->pending))
        return plan_refuse(plan, "a sample does not fit its event's layout, or a record of 64 KiB",
                           "write a .tb");
    if (emitter->encoder.is_out_of_order)
        return plan_refuse(plan, "--compat needs the samples of inherited counters in time order",
                           "'tbtool merge --compat --salvage' sorts them");
    return output_drain(emitter->output);
}

/* perf.data has no row for several samples, and a combined one has no counter groups. */
static tbt_status put_spread_out(struct emitter *emitter, const tbt_batch *batch, struct sample row)
{
    uint64_t spread = row.count > 1 ? row.count : 0;
    if (spread > LIMIT_SPREAD_SAMPLES - emitter->spread_samples)
        return plan_refuse(emitter->plan,
                           "each counted sample takes a record, and the counts are over the limit "
                           "of 100,000,000",
                           "downsample, or write a .tb");
    emitter->spread_samples += spread;
    uint64_t weight = row.weight;
    for (uint64_t i = 0; i < row.count; i++) {
        row.weight = weight / row.count + (i < weight % row.count);
        TRY(put_sample(emitter, batch, &row));
        TRY(session_check(emitter->plan->session));
    }
    for (uint32_t i = 0; i < row.counters.length && emitter->plan->is_combined; i++) {
        const struct counter *member = &batch->counters.items[row.counters.offset + i];
        row.event = member->event;
        row.weight = member->weight;
        if (member->weight)
            TRY(put_sample(emitter, batch, &row));
    }
    return TBT_OK;
}

static tbt_status put_restated(struct emitter *emitter, const tbt_batch *batch,
                               const struct sample *sample)
{
    const struct event *event = catalog_event(batch->session->catalog, sample->event);
    uint32_t run = event->run;
    struct sample row = *sample;
    row.pid = placement_id(&emitter->placement, run, sample->pid);
    row.tid = sample->tid == ABSENT_ID && emitter->plan->is_combined
                  ? row.pid
                  : placement_id(&emitter->placement, run, sample->tid);
    if (emitter->plan->is_combined && !(event->flags & EVENT_LATE_TOTALS))
        row.time = written_time(sample);
    restate_owner(&emitter->restater, &row);
    uint32_t name = row.thread_name ? row.thread_name : row.process_name;
    restate_name(&emitter->restater, row.pid, row.tid, name, written_time(sample));
    if (row.pid != row.tid)
        restate_name(&emitter->restater, row.pid, row.pid, row.process_name, written_time(sample));
    return put_spread_out(emitter, batch, row);
}

/* An id that no attr has makes perf give up, and a rebuilt header may lack them. */
static bool names_unknown_id(const struct perf_layout *layout, uint32_t type, struct cursor body)
{
    uint64_t count = cursor_u64(&body);
    if (type == TYPE_EVENT_UPDATE)
        return layout->events.count > 1 && !layout_find(layout, cursor_u64(&body));
    for (; type == TYPE_ID_INDEX && count > 0 && !body.failed; count--) {
        if (!map_find(&layout->by_id, cursor_u64(&body), 0))
            return true;
        cursor_skip(&body, ID_INDEX_ENTRY_SIZE - WORD);
    }
    return false;
}

static bool should_keep(struct emitter *emitter, struct bytes source)
{
    struct plan *plan = emitter->plan;
    struct cursor cursor = cursor_over(source, plan->layout.order);
    uint32_t type = cursor_u32(&cursor);
    cursor_skip(&cursor, sizeof(uint16_t));
    uint16_t size = cursor_u16(&cursor);
    uint64_t cookie;
    if (emitter->joins_chains && deferred_cookie_of_record(source, plan->layout.order, &cookie) &&
        !map_find(&emitter->open_cookies, cookie, 0))
        return false;
    bool is_too_new = type >= TYPE_COMPRESSED2 ||
                      (type >= TYPE_CALLCHAIN_DEFERRED && type < TYPE_ATTR) ||
                      (type == TYPE_TRACING_DATA && size > 2 * WORD);
    plan->is_too_new |= is_too_new;
    if (is_too_new && plan->session->settings.compat)
        return false;
    if (type == TYPE_AUXTRACE) {
        buffer_put_u64(&emitter->auxtrace_index, output_size(emitter->output));
        buffer_put_u64(&emitter->auxtrace_index, size);
    }
    return !plan->is_rebuilt || !names_unknown_id(&plan->layout, type, cursor);
}

/* Readers take an accidental repeat once, so one that gets here was asked for, as with cat. */
static inline void mark_seam(struct emitter *emitter, uint64_t time, uint32_t task)
{
    if (emitter->first_time == 0 && time != ABSENT) {
        emitter->first_time = time;
        emitter->first_task = task;
    } else if (time == emitter->first_time && task == emitter->first_task &&
               emitter->times.last != ABSENT && time < emitter->times.last && time != 0) {
        seam_put(&emitter->output->pending);
    }
}

/* No reader of another format drops repeats, so those must not pass for accidents in the output. */
static inline void mark_foreign_descent(struct emitter *emitter, const tbt_batch *batch,
                                        const struct sample *sample)
{
    const struct catalog *catalog = batch->session->catalog;
    if (sample->time == ABSENT)
        return;
    if (sample->time < emitter->previous_time &&
        !run_is_of(catalog, catalog_event(catalog, sample->event)->run, "perf"))
        seam_put(&emitter->output->pending);
    emitter->previous_time = sample->time;
}

static tbt_status put_record(struct emitter *emitter, const tbt_batch *batch,
                             const struct record *record)
{
    struct buffer *out = &emitter->output->pending;
    struct bytes source = batch_bytes(batch, record->source);
    if (record->kind == RECORD_RUN)
        return plan_admit(emitter->plan, record->run);
    if (record_is_context(record))
        mark_seam(emitter, record->time,
                  record->kind == RECORD_MAPPING ? record->mapping.pid : record->task.tid);
    if (record->kind == RECORD_WATERMARK && source.length == 0)
        record_close(out, record_open(out, TYPE_FINISHED_ROUND, 0));
    bool is_kept = source.length && !emitter->plan->is_combined && should_keep(emitter, source);
    if (record->kind == RECORD_LOSS && !is_kept)
        loss_notes_add(&emitter->losses, batch->session->catalog, record);
    if (!is_kept)
        return TBT_OK;
    if (record->kind == RECORD_MAPPING)
        watch_binary(emitter, &record->mapping, source);
    buffer_put(out, source);
    if (record_is_context(record) && batch->flags & BATCH_DETACHED)
        restater_notice(&emitter->restater, record);
    return output_drain(emitter->output);
}

tbt_status emitter_write(struct emitter *emitter, const tbt_batch *batch)
{
    bool restates = emitter->plan->is_combined || batch->flags & BATCH_DETACHED;
    if (batch->flags & BATCH_TIMELINE)
        return plan_refuse(emitter->plan, "the input is a timeline",
                           "write tb, or its time by stack as pprof, speedscope or folded");
    emitter->joins_chains |= restates;
    emitter->encoder.shifts.count = 0;
    if (restates) {
        simpleperf_put_late_ids(buffer_bytes(&emitter->plan->untold_ids),
                                &emitter->output->pending);
        emitter->plan->untold_ids.length = 0;
        TRY(restate_mappings(emitter, batch));
    }

    for (struct batch_place place = {0}; !batch_place_at_end(batch, place);) {
        if (batch_place_at_record(batch, place)) {
            TRY(put_record(emitter, batch, &batch->records.items[place.record++]));
            continue;
        }
        const struct sample *sample = &batch->samples.items[place.sample++];
        mark_seam(emitter, sample->time, sample->tid);
        mark_foreign_descent(emitter, batch, sample);
        time_range_include(&emitter->times, sample->time);
        TRY(restates || sample->count > 1 ? put_restated(emitter, batch, sample)
                                          : put_sample(emitter, batch, sample));
    }
    return TBT_OK;
}
