/* Gives each sample that has a snapshot its user frames, and counts how far the walks got. */
#include "libtrace/stages/symbols/unwind.h"

#include <inttypes.h>

#include "libtrace/stages/bind/bind.h"
#include "libtrace/stages/symbols/walk.h"

enum {
    CACHE_LINE = 64,
    MOST_FETCHED = 8 * KIB,
};

struct unwinder {
    tbt_reader base;
    struct locator locator;
    struct stack_walker walker;
    ARRAY(const struct architecture *) architectures; /* by event; NULL if it is left alone */
    uint64_t ends[WALK_END_COUNT];
    uint64_t left_alone;
};

static bool adopt_run(struct unwinder *unwinder, uint32_t run)
{
    struct catalog *catalog = unwinder->base.session->catalog;
    if (!ARRAY_EXTEND_TO(&unwinder->architectures, catalog->events.count))
        return false;
    ARRAY_EACH(id, &catalog_run(catalog, run)->events) {
        struct event *event = catalog_event(catalog, *id);
        const struct architecture **architecture = &unwinder->architectures.items[*id];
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

static void unwind_sample(struct unwinder *unwinder, tbt_batch *batch, struct sample *sample,
                          const struct architecture *architecture)
{
    const struct catalog *catalog = batch->session->catalog;
    const struct event *event = catalog_event(catalog, sample->event);
    struct cursor snapshot =
        cursor_over(row_snapshot(batch, sample), catalog_run(catalog, event->run)->order);
    batch_set_snapshot(batch, sample, bytes_of(NULL, 0));

    struct machine machine;
    enum snapshot_state state =
        machine_load(&machine, architecture, event->register_mask, snapshot);
    if (state != SNAPSHOT_USABLE) {
        unwinder->ends[state == SNAPSHOT_EMPTY ? WALK_COMPLETE : WALK_STUCK] += sample->count;
        return;
    }
    struct stack_walker *walker = &unwinder->walker;
    uint32_t user_node = keep_kernel_frames(walker, batch, sample->stack);
    size_t first = walker->frames.count;
    enum walk_end end = walker_walk(walker, sample, &machine);
    unwinder->ends[end] += sample->count;
    if (reconcile(walker, first, batch, user_node, end)) {
        sample->stack = batch_add_stack(batch, walker->frames.items, walker->frames.count);
        batch->flags |= BATCH_UNNAMED;
    }
}

static bool unwind_batch(struct unwinder *unwinder, tbt_batch *batch)
{
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_RUN && !adopt_run(unwinder, record->run))
            return false;
    }
    /* Snapshots are among the batch's bytes, and most batches have none at all. */
    if (batch->bytes.length == 0)
        return true;
    bool has_entered = false;
    ARRAY_EACH(sample, &batch->samples) {
        if (row_snapshot(batch, sample).length == 0)
            continue;
        if (sample->event >= unwinder->architectures.count ||
            !unwinder->architectures.items[sample->event]) {
            unwinder->left_alone += sample->count;
            continue;
        }
        if (!has_entered && !walker_enter(&unwinder->walker, batch))
            return false;
        /* What the batch remembers of its last stack predates the binding. */
        if (!has_entered)
            batch->index.recent.count = 0;
        has_entered = true;
        /* The batch has waited for its mappings, and left the cache. A walk's reads depend on each
         * other, and would miss one by one. */
        struct bytes snapshot = bytes_head(row_snapshot(batch, sample), MOST_FETCHED);
        for (size_t at = 0; at < snapshot.length; at += CACHE_LINE)
            __builtin_prefetch(snapshot.data + at);
        unwind_sample(unwinder, batch, sample, unwinder->architectures.items[sample->event]);
    }
    if (has_entered)
        batch_trim_bytes(batch);
    return true;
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
    TRY(tbt_reader_next(reader->source, batch));
    if (!*batch)
        report_unwinding(unwinder);
    else if (!unwind_batch(unwinder, *batch))
        return session_out_of_memory(reader->session);
    return TBT_OK;
}

static void unwinder_release(tbt_reader *reader)
{
    struct unwinder *unwinder = (struct unwinder *)reader;
    walker_release(&unwinder->walker);
    locator_release(&unwinder->locator);
    ARRAY_RELEASE(&unwinder->architectures);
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
