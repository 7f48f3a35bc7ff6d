/* Holds batches back until their context is complete, and has them bound. */
#include "libtrace/stages/bind/bind.h"

#include "libtrace/base/workers.h"
#include "libtrace/io/spool.h"
#include "libtrace/stages/bind/binder.h"

enum {
    MEMORY_BUDGET = 48 * MIB,
    /* A recorder empties its buffers one after the other, so its files overlap a little. */
    MOST_OVERLAP_NS = 100000000,
};

/* A context record, cut down, since a stream without watermarks keeps all of them waiting. */
struct change {
    uint64_t time;
    uint32_t arrival;
    enum record_kind kind;
    union {
        struct mapping mapping;
        struct task_change task;
    };
};

struct bind_stage {
    tbt_reader base;
    struct spool held;
    size_t next_held;
    ARRAY(uint64_t) horizons; /* the earliest sample in each held batch and all after it */
    size_t must_release;      /* held batches that wait no longer */
    bool source_ended;
    bool has_flushed; /* said of the last batch that came */

    /* Runs that need binding follow one another, so only the present one is followed. */
    uint32_t run;
    tbt_batch *next_run_batch;
    uint64_t watermark;
    ARRAY(struct change) changes;
    size_t applied;
    uint32_t arrivals;
    bool is_sorted;
    bool has_gap; /* context has been lost */
    struct process_table table;
    struct binder binder;

    /* One batch is bound while the stages after this one have the last. Meanwhile the table stays
     * as it is. */
    struct workers *worker;
    tbt_batch *leaving;
    bool leaves_early; /* a stall has forced it out before its watermark */

    struct bequest *bequest;   /* may be NULL */
    struct time_range samples; /* of the run, so far */
    bool has_inherited;
};

static int compare_changes(const void *left, const void *right)
{
    const struct change *one = left;
    const struct change *other = right;
    return one->time != other->time ? COMPARE(one->time, other->time)
                                    : COMPARE(one->arrival, other->arrival);
}

/* Whether the table has something in the place of what the record states. In each file of a
 * rotation, perf states anew how things stood before the run, and that must not undo what happened
 * since. */
static bool is_known(const struct process_table *table, const struct record *record)
{
    if (record->kind == RECORD_MAPPING) {
        const struct mapping *mapping = &record->mapping;
        const struct address_space *space =
            mapping->flags & MAPPING_KERNEL
                ? &table->kernel
                : process_table_view(table, mapping->pid, mapping->pid, ABSENT - 1).space;
        struct mapped_piece found;
        return space && space_find(space, mapping->start, ABSENT - 1, &found);
    }
    return record->kind == RECORD_NAME &&
           process_table_view(table, record->task.pid, record->task.tid, ABSENT - 1).thread_name;
}

static tbt_status apply_changes(struct bind_stage *stage, uint64_t until)
{
    if (!stage->is_sorted) {
        ARRAY_REMOVE(&stage->changes, 0, stage->applied);
        stage->applied = 0;
        ARRAY_SORT(&stage->changes, compare_changes);
        stage->is_sorted = true;
    }
    for (; stage->applied < stage->changes.count; stage->applied++) {
        const struct change *change = &stage->changes.items[stage->applied];
        if (change->time > until)
            break;
        struct record record = {
            .kind = change->kind, .time = change->time, .mapping = change->mapping};
        if (stage->has_inherited && record.time == 0 && is_known(&stage->table, &record))
            continue;
        if (!process_table_apply(&stage->table, &record))
            return session_out_of_memory(stage->base.session);
    }
    return TBT_OK;
}

static uint32_t run_of(const tbt_batch *batch)
{
    if (batch->samples.count)
        return catalog_event(batch->session->catalog, ARRAY_LAST(&batch->samples)->event)->run;
    ARRAY_EACH(record, &batch->records) {
        if (record_is_context(record))
            return record->run;
    }
    return 0;
}

static tbt_status note_records(struct bind_stage *stage, const tbt_batch *batch)
{
    ARRAY_EACH(record, &batch->records) {
        if (record->run != stage->run)
            continue;
        if (record->kind == RECORD_WATERMARK)
            stage->watermark = MAX(stage->watermark, record->time);
        if (!record_is_context(record))
            continue;
        struct change change = {record->time, stage->arrivals++, record->kind,
                                .mapping = record->mapping};
        if (!ARRAY_PUSH(&stage->changes, change))
            return session_out_of_memory(stage->base.session);
        stage->is_sorted = false;
    }
    return TBT_OK;
}

static tbt_status hold(struct bind_stage *stage, tbt_batch *batch)
{
    stage->has_flushed = batch->flags & BATCH_FLUSH;
    /* One that is bound already waits only for those before it. */
    bool waits = batch->flags & BATCH_UNBOUND || stage->held.held > stage->must_release;
    tbt_status status = note_records(stage, batch);
    if (stage->held.held == 0)
        stage->next_held = stage->horizons.count = 0;
    TRY(spool_put(&stage->held, batch));
    TRY(status);

    uint64_t earliest = ARRAY_LAST(&stage->held.entries)->time.first;
    if (!ARRAY_PUSH(&stage->horizons, earliest))
        return session_out_of_memory(stage->base.session);
    for (size_t i = stage->horizons.count - 1;
         i > stage->next_held && stage->horizons.items[i - 1] > earliest; i--)
        stage->horizons.items[i - 1] = earliest;
    if (stage->has_flushed || !waits)
        stage->must_release = stage->held.held;
    return TBT_OK;
}

static bool lacks_mappings(const tbt_batch *batch)
{
    ARRAY_EACH(sample, &batch->samples) {
        if (sample->stack && !batch_frame_of(batch, sample->stack)->mapping)
            return true;
    }
    return false;
}

void bequest_release(struct bequest *bequest)
{
    process_table_release(&bequest->table);
    *bequest = (struct bequest){0};
}

static uint64_t run_id_of(const struct bind_stage *stage)
{
    return catalog_run(stage->base.session->catalog, stage->run)->id;
}

/* Parts that lie side by side in time, such as those of different threads, inherit nothing. */
static void inherit(struct bind_stage *stage, uint64_t first)
{
    struct bequest *bequest = stage->bequest;
    if (!bequest || !bequest->is_set || bequest->run_id != run_id_of(stage) || first == ABSENT)
        return;
    struct time_range before = bequest->samples;
    if (first < before.last - MIN((before.last - before.first) / 2, (uint64_t)MOST_OVERLAP_NS))
        return;
    process_table_release(&stage->table);
    stage->table = bequest->table;
    stage->has_inherited = true;
    *bequest = (struct bequest){0};
}

/* An input without samples, such as the last of a rotation, leaves the bequest as it is. */
static tbt_status bequeath(struct bind_stage *stage)
{
    struct bequest *bequest = stage->bequest;
    if (!bequest || stage->samples.first == ABSENT)
        return TBT_OK;
    bequest_release(bequest);
    if (stage->has_gap)
        return TBT_OK;
    TRY(apply_changes(stage, ABSENT));
    *bequest = (struct bequest){stage->table, run_id_of(stage), stage->samples, true};
    stage->table = (struct process_table){0};
    stage->bequest = NULL;
    return TBT_OK;
}

/* If so, the processes that have ended are still needed. */
static bool has_late_totals(const struct catalog *catalog, uint32_t run)
{
    ARRAY_EACH(event, &catalog_run(catalog, run)->events) {
        if (catalog_event(catalog, *event)->flags & EVENT_LATE_TOTALS)
            return true;
    }
    return false;
}

static void bind_leaving(void *job)
{
    struct bind_stage *stage = job;
    binder_bind(&stage->binder);
    /* If it misses a mapping, the next reader tries again. */
    if (!stage->leaves_early || !lacks_mappings(stage->leaving))
        stage->leaving->flags &= ~(unsigned)BATCH_UNBOUND;
}

/* Makes the oldest held batch the leaving one. */
static tbt_status release(struct bind_stage *stage)
{
    tbt_batch **batch = &stage->leaving;
    struct time_range time = stage->held.entries.items[stage->next_held].time;
    uint64_t first = stage->horizons.items[stage->next_held];
    uint64_t horizon = MIN(first, stage->watermark ? stage->watermark : ABSENT);
    TRY(spool_take(&stage->held, stage->next_held++, batch));
    stage->must_release -= stage->must_release > 0;
    if ((*batch)->samples.count == 0) {
        (*batch)->flags &= ~(unsigned)BATCH_UNBOUND;
        return TBT_OK;
    }
    stage->has_gap |= ((*batch)->flags & BATCH_DETACHED) != 0;
    if (stage->samples.first == ABSENT && !stage->has_gap)
        inherit(stage, first);
    time_range_include(&stage->samples, time.first);
    time_range_include(&stage->samples, time.last);
    if (!stage->has_gap) {
        TRY(apply_changes(stage, time.last));
        bool prunes =
            horizon != ABSENT && !has_late_totals(stage->base.session->catalog, stage->run);
        if (prunes && !process_table_prune(&stage->table, horizon))
            return session_out_of_memory(stage->base.session);
    }
    if (stage->has_gap)
        (*batch)->flags &= ~(unsigned)BATCH_UNBOUND;
    if (!((*batch)->flags & BATCH_UNBOUND))
        return TBT_OK;
    stage->leaves_early = time.last != ABSENT && time.last > stage->watermark &&
                          !stage->source_ended && !stage->next_run_batch;
    if (!stage->worker)
        stage->worker = workers_new(stage->base.session->settings.threads > 1, bind_leaving);
    if (!stage->worker)
        return session_out_of_memory(stage->base.session);
    binder_prepare(&stage->binder, &stage->table, stage->run, *batch);
    workers_submit(stage->worker, stage);
    return TBT_OK;
}

static bool is_binding(const struct bind_stage *stage)
{
    return workers_uncollected(stage->worker) > 0;
}

static void await_binding(struct bind_stage *stage)
{
    if (is_binding(stage))
        workers_collect(stage->worker);
}

static bool can_release(const struct bind_stage *stage)
{
    if (stage->held.held == 0)
        return false;
    uint64_t last = stage->held.entries.items[stage->next_held].time.last;
    return stage->must_release > 0 || last == ABSENT || last <= stage->watermark;
}

static void forget_run(struct bind_stage *stage)
{
    await_binding(stage);
    process_table_release(&stage->table);
    stage->table = (struct process_table){0};
    stage->changes.count = stage->applied = 0;
    stage->watermark = 0;
    stage->has_inherited = false;
    stage->samples = NO_TIME_RANGE;
    stage->has_gap = false;
}

static tbt_status take_more(struct bind_stage *stage)
{
    tbt_batch *batch = stage->next_run_batch;
    stage->next_run_batch = NULL;
    if (!batch)
        TRY(tbt_reader_next(stage->base.source, &batch));
    stage->source_ended = !batch;
    uint32_t run = batch ? run_of(batch) : 0;
    if (!batch || (run && run != stage->run && stage->held.held > 0)) {
        stage->next_run_batch = batch;
        stage->must_release = stage->held.held;
        return TBT_OK;
    }
    if (run && run != stage->run) {
        forget_run(stage);
        stage->run = run;
    }
    return hold(stage, batch);
}

static tbt_status take_enough(struct bind_stage *stage)
{
    while (!can_release(stage) && !stage->source_ended)
        TRY(take_more(stage));
    return TBT_OK;
}

/* A watermark frees a whole round at once. Taking one batch for each that leaves keeps reading
 * beside the later stages' work on other threads, where they would otherwise take turns. */
static tbt_status keep_pace(struct bind_stage *stage)
{
    if (can_release(stage) && !stage->must_release && stage->held.memory < MEMORY_BUDGET / 8 * 7)
        TRY(take_more(stage));
    return take_enough(stage);
}

static tbt_status bind_next(tbt_reader *reader, tbt_batch **batch)
{
    struct bind_stage *stage = (struct bind_stage *)reader;
    if (!stage->leaving) {
        TRY(take_enough(stage));
        if (!stage->held.held)
            return bequeath(stage);
        TRY(release(stage));
    }
    /* After a flush the input may be silent, or damaged. */
    bool looks_ahead = is_binding(stage) && !stage->has_flushed;
    if (looks_ahead)
        TRY(keep_pace(stage));
    await_binding(stage);
    *batch = stage->leaving;
    stage->leaving = NULL;
    return can_release(stage) ? release(stage) : TBT_OK;
}

static void bind_release(tbt_reader *reader)
{
    struct bind_stage *stage = (struct bind_stage *)reader;
    workers_free(stage->worker);
    tbt_batch_free(stage->leaving);
    spool_release(&stage->held);
    tbt_batch_free(stage->next_run_batch);
    ARRAY_RELEASE(&stage->horizons);
    ARRAY_RELEASE(&stage->changes);
    process_table_release(&stage->table);
    binder_release(&stage->binder);
}

tbt_status stage_bind_next_input(tbt_reader **reader, struct bequest *bequest)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct bind_stage), .next = bind_next, .release = bind_release};
    if ((*reader)->traits & STREAM_BOUND)
        return TBT_OK;
    struct bind_stage *stage = stage_new(reader, &ops, STREAM_BOUND);
    if (!stage)
        return session_out_of_memory((*reader)->session);
    stage->base.keeps_rows = true;
    stage->bequest = bequest;
    stage->samples = NO_TIME_RANGE;
    spool_init(&stage->held, stage->base.session, MEMORY_BUDGET);
    return TBT_OK;
}

tbt_status stage_bind(tbt_reader **reader)
{
    return stage_bind_next_input(reader, NULL);
}
