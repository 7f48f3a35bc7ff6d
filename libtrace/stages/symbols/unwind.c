/* Gives each sample that has a snapshot its user frames, and counts how far the walks got. */
#include "libtrace/stages/symbols/unwind.h"

#include <inttypes.h>

#include "libtrace/base/workers.h"
#include "libtrace/stages/bind/bind.h"
#include "libtrace/stages/symbols/walk.h"

enum {
    CACHE_LINE = 64,
    MOST_FETCHED = 8 * KIB,
};

/* What is needed of the catalog, which may grow while a batch is unwound. */
struct unwound_event {
    const struct architecture *architecture; /* NULL if it is left alone */
    uint64_t register_mask;
    uint64_t run_id;
    enum byte_order order;
};

struct unwinder {
    tbt_reader base;
    struct locator locator;
    struct stack_walker walker;
    ARRAY(struct unwound_event) events;
    uint64_t ends[WALK_END_COUNT];
    uint64_t left_alone;

    /* One batch is unwound while the next is read, and while later stages have the last. */
    struct workers *worker;
    tbt_batch *leaving;
    size_t next_row;
    bool may_wait; /* for the next batch; after a flush the input may be silent */
    bool source_ended;
};

static bool adopt_run(struct unwinder *unwinder, uint32_t run)
{
    struct catalog *catalog = unwinder->base.session->catalog;
    if (!ARRAY_EXTEND_TO(&unwinder->events, catalog->events.count))
        return false;
    /* The run may say more of its modules now. */
    map_clear(&unwinder->walker.opened);
    ARRAY_EACH(id, &catalog_run(catalog, run)->events) {
        struct event *event = catalog_event(catalog, *id);
        const struct architecture **architecture = &unwinder->events.items[*id].architecture;
        if (event->flags & EVENT_SNAPSHOTS && !*architecture)
            *architecture = architecture_of(catalog, *id);
        if (*architecture)
            event->flags |= EVENT_UNWOUND;
    }
    return true;
}

/* Starts the walker's frames with those that are not the process's own, and gives the node of the
 * innermost that is. */
static uint32_t keep_kernel_frames(struct stack_walker *walker, tbt_batch *batch, uint32_t node)
{
    walker->frames.count = 0;
    for (; node && batch_frame_of(batch, node)->mode != MODE_USER;
         node = batch_caller_of(batch, node))
        batch->failed |= !ARRAY_PUSH(&walker->frames, *batch_frame_of(batch, node));
    return node;
}

/* Joins the walk with the user frames that the sample had; false if those say more. */
static bool reconcile(struct stack_walker *walker, size_t first, const tbt_batch *batch,
                      uint32_t node, enum walk_end end)
{
    if (!node)
        return true;
    if (walker->frames.count == first)
        return false;
    /* The sampled address can be more precise than the registers, and may have its name. */
    walker->frames.items[first] = *batch_frame_of(batch, node);
    size_t depth = 0;
    for (; node; node = batch_caller_of(batch, node))
        depth++;
    return end == WALK_COMPLETE || walker->frames.count - first >= depth;
}

/* False, and the sample is as it was, if a binary has to be opened first. */
static bool unwind_sample(struct unwinder *unwinder, tbt_batch *batch, struct sample *sample)
{
    const struct unwound_event *event = &unwinder->events.items[sample->event];
    struct bytes snapshot = row_snapshot(batch, sample);
    /* The batch has waited for its mappings, and left the cache. A walk's reads depend on each
     * other, and would miss one by one. */
    for (size_t at = 0; at < MIN(snapshot.length, (size_t)MOST_FETCHED); at += CACHE_LINE)
        __builtin_prefetch(snapshot.data + at);

    struct machine machine;
    enum snapshot_state state = machine_load(&machine, event->architecture, event->register_mask,
                                             cursor_over(snapshot, event->order));
    enum walk_end end = state == SNAPSHOT_EMPTY ? WALK_COMPLETE : WALK_STUCK;
    if (state == SNAPSHOT_USABLE) {
        struct stack_walker *walker = &unwinder->walker;
        uint32_t user_node = keep_kernel_frames(walker, batch, sample->stack);
        size_t first = walker->frames.count;
        end = walker_walk(walker, event->run_id, sample, &machine);
        if (end == WALK_UNOPENED)
            return false;
        if (reconcile(walker, first, batch, user_node, end)) {
            sample->stack = batch_add_stack(batch, walker->frames.items, walker->frames.count);
            batch->flags |= BATCH_UNNAMED;
        }
    }
    unwinder->ends[end] += sample->count;
    batch_set_snapshot(batch, sample, bytes_of(NULL, 0));
    return true;
}

static bool is_to_be_unwound(const struct unwinder *unwinder, const tbt_batch *batch,
                             const struct sample *sample)
{
    return row_snapshot(batch, sample).length && sample->event < unwinder->events.count &&
           unwinder->events.items[sample->event].architecture;
}

/* Goes on until the batch ends, or a binary has to be opened. */
static void unwind_rows(void *job)
{
    struct unwinder *unwinder = job;
    tbt_batch *batch = unwinder->leaving;
    for (; unwinder->next_row < batch->samples.count; unwinder->next_row++) {
        struct sample *sample = &batch->samples.items[unwinder->next_row];
        if (is_to_be_unwound(unwinder, batch, sample) && !unwind_sample(unwinder, batch, sample))
            return;
    }
    batch_trim_bytes(batch);
}

/* Whether the batch has any work for unwind_rows. */
static bool survey(struct unwinder *unwinder, const tbt_batch *batch)
{
    /* Snapshots are among the batch's details, and most batches have none at all. */
    if (batch->details.count <= 1)
        return false;
    const struct catalog *catalog = batch->session->catalog;
    bool has_work = false;
    ARRAY_EACH(sample, &batch->samples) {
        if (!is_to_be_unwound(unwinder, batch, sample)) {
            unwinder->left_alone += row_snapshot(batch, sample).length ? sample->count : 0;
            continue;
        }
        const struct event *event = catalog_event(catalog, sample->event);
        struct unwound_event *known = &unwinder->events.items[sample->event];
        known->register_mask = event->register_mask;
        known->run_id = catalog_run(catalog, event->run)->id;
        known->order = catalog_run(catalog, event->run)->order;
        has_work = true;
    }
    return has_work;
}

/* Takes over the batch, which may be NULL. */
static tbt_status begin_batch(struct unwinder *unwinder, tbt_batch *batch)
{
    tbt_session *session = unwinder->base.session;
    unwinder->leaving = batch;
    unwinder->source_ended = !batch;
    if (!batch)
        return TBT_OK;
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_RUN && !adopt_run(unwinder, record->run))
            return session_out_of_memory(session);
    }
    if (!survey(unwinder, batch))
        return TBT_OK;
    if (!unwinder->worker)
        unwinder->worker = workers_new(session->settings.threads > 1, unwind_rows);
    if (!unwinder->worker || !walker_enter(&unwinder->walker, batch))
        return session_out_of_memory(session);
    /* What the batch remembers of its last stack predates the binding. */
    batch->index.recent.count = 0;
    unwinder->next_row = 0;
    unwinder->may_wait = !(batch->flags & BATCH_FLUSH);
    workers_submit(unwinder->worker, unwinder);
    return TBT_OK;
}

static void finish_batch(struct unwinder *unwinder)
{
    workers_collect(unwinder->worker);
    while (unwinder->next_row < unwinder->leaving->samples.count) {
        walker_open(&unwinder->walker);
        unwind_rows(unwinder);
    }
    walker_leave(&unwinder->walker);
}

static void report_ends(struct unwinder *unwinder, uint64_t samples)
{
    static const char *const keys[WALK_END_COUNT] = {
        [WALK_COMPLETE] = "complete",
        [WALK_OUT_OF_STACK] = "out_of_stack",
        [WALK_NO_BINARY] = "no_binary",
        [WALK_STUCK] = "stuck",
    };
    tbt_session *session = unwinder->base.session;
    const uint64_t *ends = unwinder->ends;
    tbt_report *report = report_object(session->summary, "unwinding");
    report_increase(report, "samples", samples);
    for (size_t i = 0; i < WALK_END_COUNT; i++)
        report_increase(report, keys[i], ends[i]);

    if (ends[WALK_COMPLETE] == samples)
        session_note(session, "unwound all %" PRIu64 " stacks", samples);
    else
        session_note(session,
                     "unwound %" PRIu64 " of %" PRIu64 " stacks to their end; the other %" PRIu64
                     " keep the frames that were found%s",
                     ends[WALK_COMPLETE], samples, samples - ends[WALK_COMPLETE],
                     ends[WALK_OUT_OF_STACK] > samples / 100
                         ? " (--call-graph dwarf,SIZE makes perf record more of the stack)"
                         : "");
    if (absentees_any(&unwinder->walker.absentees))
        session_warn(session,
                     "%" PRIu64 " stacks stop short for want of %s; keep the original, "
                     "and try --symfs DIR",
                     ends[WALK_NO_BINARY],
                     absentees_report(&unwinder->walker.absentees, session->catalog, report,
                                      "modules_not_found"));
}

static void report_unwinding(struct unwinder *unwinder)
{
    tbt_session *session = unwinder->base.session;
    uint64_t samples = 0;
    for (size_t i = 0; i < WALK_END_COUNT; i++)
        samples += unwinder->ends[i];
    if (samples)
        report_ends(unwinder, samples);
    if (unwinder->left_alone)
        session_warn(session,
                     "%" PRIu64 " samples are not unwound: that needs the registers and stack of "
                     "x86-64 or AArch64",
                     unwinder->left_alone);
}

static tbt_status unwinder_next(tbt_reader *reader, tbt_batch **batch)
{
    struct unwinder *unwinder = (struct unwinder *)reader;
    tbt_batch *next = NULL;
    if (!unwinder->leaving && !unwinder->source_ended) {
        TRY(tbt_reader_next(reader->source, &next));
        TRY(begin_batch(unwinder, next));
    }
    if (!unwinder->leaving) {
        report_unwinding(unwinder);
        return TBT_OK;
    }
    bool is_at_work = workers_uncollected(unwinder->worker) > 0;
    bool looks_ahead = is_at_work && unwinder->may_wait;
    if (looks_ahead)
        TRY(tbt_reader_next(reader->source, &next));
    if (is_at_work)
        finish_batch(unwinder);
    *batch = unwinder->leaving;
    unwinder->leaving = NULL;
    return looks_ahead ? begin_batch(unwinder, next) : TBT_OK;
}

static void unwinder_release(tbt_reader *reader)
{
    struct unwinder *unwinder = (struct unwinder *)reader;
    workers_free(unwinder->worker);
    tbt_batch_free(unwinder->leaving);
    walker_release(&unwinder->walker);
    locator_release(&unwinder->locator);
    ARRAY_RELEASE(&unwinder->events);
}

tbt_status stage_unwind(tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct unwinder), .next = unwinder_next, .release = unwinder_release};
    tbt_session *session = (*reader)->session;
    TRY(stage_bind(reader));
    if ((*reader)->traits & STREAM_UNWOUND ||
        (session->settings.no_symbols && !session->settings.unwind))
        return TBT_OK;
    struct unwinder *unwinder = stage_new(reader, &ops, STREAM_UNWOUND);
    if (!unwinder)
        return session_out_of_memory(session);
    unwinder->base.keeps_rows = true;
    /* The frames that are added have no names yet. */
    unwinder->base.traits &= ~(unsigned)STREAM_NAMED;
    TRY(locator_init(&unwinder->locator, *reader));
    unwinder->walker.rules = frame_rules_new(&unwinder->locator);
    return unwinder->walker.rules ? TBT_OK : session_out_of_memory(session);
}
