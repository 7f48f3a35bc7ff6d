/* The stage that keeps the samples which the session's selection names, and all their context. */
#include "libtrace/stages/select.h"

#include "libtrace/io/spool.h"
#include "libtrace/model/chunk_source.h"
#include "libtrace/model/row_labels.h"
#include "libtrace/model/tally.h"
#include "libtrace/model/timeline.h"
#include "libtrace/model/weighing.h"
#include "libtrace/pipeline/reader.h"
#include "libtrace/stages/alternatives.h"
#include "libtrace/stages/clock_window.h"
#include "libtrace/stages/selected_events.h"
#include "libtrace/stages/timeline/timed_pieces.h"
#include "libtrace/stages/timeline/window.h"
#include "libtrace/stages/watermarks.h"

enum {
    HOLDING_BUDGET = 16 * MIB,
};

struct select {
    tbt_reader base;
    const struct selection *selection;

    /* A window counts from the earliest sample, so batches wait until that one is known. */
    bool has_window;
    bool awaits_origin;
    uint64_t origin;
    struct clock_window window; /* counts from there */
    struct extent seen;         /* only for a selection by the clock */
    struct watermarks watermarks;
    struct spool held;
    size_t released;
    struct timeline_window timeline;

    struct thread_owners owners;
    struct alternatives alternatives;
    bool has_timeline;
    bool has_kept;
    bool has_untimed;
};

#define IS_SELECTED(list, value) is_selected((list).items, (list).count, value)

static bool is_selected(const uint32_t *list, size_t count, uint32_t value)
{
    for (size_t i = 0; i < count; i++) {
        if (list[i] == value)
            return true;
    }
    return count == 0;
}

static bool selects_event(const struct select *select, uint32_t event)
{
    return IS_SELECTED(select->selection->events,
                       catalog_event(select->base.session->catalog, event)->name);
}

static bool is_in_window(const struct select *select, uint64_t time)
{
    uint64_t since = time - MIN(time, select->origin);
    return since >= select->window.start && since < select->window.end;
}

static bool selects_time(struct select *select, const struct sample *row)
{
    uint64_t time = row->time - (row_is_supplied_end(row) && row->time > 0);
    if (!select->has_window || (row->shape == SHAPE_STATE && time == ABSENT))
        return true;
    select->has_untimed |= time == ABSENT;
    return time != ABSENT && is_in_window(select, time);
}

/* What the recorder lost at other times would count against the window's few samples. So would a
 * total for the run, which has no time. */
static bool is_other_overrun(const struct select *select, const struct record *record)
{
    if (record->kind != RECORD_LOSS || record->loss.origin != LOSS_RECORDER)
        return false;
    return record->time == ABSENT || !is_in_window(select, record->time);
}

static bool is_other_piece(struct select *select, const tbt_batch *batch,
                           const struct record *record)
{
    if (!record_is_timed_piece(batch, record))
        return false;
    const struct selection *selection = select->selection;
    struct sample row = timed_piece_row(&select->owners, batch, record);
    bool is_kept = selects_time(select, &row) && IS_SELECTED(selection->pids, row.pid) &&
                   IS_SELECTED(selection->tids, row.tid) && IS_SELECTED(selection->cpus, row.cpu);
    select->has_kept |= is_kept;
    return !is_kept;
}

/* The events of a flight recording that are no samples, and the bases of whole chunks. */
static bool is_other_chunk_item(const struct select *select, const tbt_batch *batch,
                                const struct record *record)
{
    struct chunk_source source = chunk_source_of_record(batch, record);
    if (source.item != CHUNK_ITEM_PIECE)
        return source.item != CHUNK_ITEM_NONE && !is_in_window(select, record->time);
    struct time_range time = source.time;
    return time.first == ABSENT ||
           time.last - MIN(time.last, select->origin) < select->window.start ||
           time.first - MIN(time.first, select->origin) >= select->window.end;
}

static void filter_records(struct select *select, tbt_batch *batch)
{
    size_t kept = 0;
    ARRAY_EACH(record, &batch->records) {
        if (!(select->has_window &&
              (is_other_overrun(select, record) || is_other_chunk_item(select, batch, record))) &&
            !is_other_piece(select, batch, record))
            batch->records.items[kept++] = *record;
    }
    batch->records.count = kept;
}

/* Drops the counters that are not selected. Where the group's leader is not, the sample becomes one
 * of the first selected member that counted anything. False if nothing is left. */
static bool narrow_to_events(const struct select *select, tbt_batch *batch, struct sample *sample)
{
    bool has_event = selects_event(select, sample->event);
    struct span counters = sample->counters;
    sample->counters.length = 0;
    for (uint32_t i = 0; i < counters.length; i++) {
        struct counter counter = batch->counters.items[counters.offset + i];
        if (!selects_event(select, counter.event))
            continue;
        if (has_event) {
            batch_add_counter(batch, sample, counter);
        } else if (counter.weight) {
            sample->event = counter.event;
            sample->weight = counter.weight;
            has_event = true;
        }
    }
    return has_event;
}

/* A state of a process, or of the whole run, holds for whatever of that is selected. */
static bool selects_state(const struct selection *selection, const struct sample *state)
{
    return (state->pid == ABSENT_ID || IS_SELECTED(selection->pids, state->pid)) &&
           (state->tid == ABSENT_ID || IS_SELECTED(selection->tids, state->tid));
}

static bool selects_row(struct select *select, tbt_batch *batch, struct sample *row)
{
    const struct selection *selection = select->selection;
    if (!row->count || !selects_time(select, row))
        return false;
    if (row->shape == SHAPE_STATE)
        return selects_state(selection, row);
    /* An end may have no labels. The span filter has judged it by those of its begin. */
    return IS_SELECTED(selection->pids, row->pid) &&
           IS_SELECTED(selection->tids, row_owning_thread(&select->owners, batch, row)) &&
           IS_SELECTED(selection->cpus, row->cpu) &&
           (row->shape == SHAPE_END ||
            row_labels_match(batch, row, selection->labels.items, selection->labels.count)) &&
           (!selection->events.count || narrow_to_events(select, batch, row));
}

static void filter(struct select *select, tbt_batch *batch)
{
    select->has_timeline |= (batch->flags & BATCH_TIMELINE) != 0;
    /* What is selected from a timeline is a part of it, and merge can join it with others. */
    if (batch_is_of_timeline(batch))
        batch->flags |= BATCH_DETACHED;
    if (select->selection->pids.count || select->selection->tids.count)
        batch->failed |= !thread_owners_learn(&select->owners, batch);
    if (!select->has_kept)
        alternatives_note(&select->alternatives, batch);
    ARRAY_EACH(row, &batch->samples) {
        if (selects_row(select, batch, row))
            select->has_kept |= row->shape != SHAPE_STATE;
        else
            row->count = 0;
    }
    batch_remove_uncounted(batch);
    filter_records(select, batch);
}

/* A trace may have nothing with a time but its `samples`. */
static void add_pieces(struct extent *pieces, const tbt_batch *batch)
{
    ARRAY_EACH(record, &batch->records) {
        if (record_is_timed_piece(batch, record))
            extent_add_run(pieces, batch->session->catalog, record->run,
                           (struct time_range){record->time, record->time});
    }
}

static tbt_status place_window(struct select *select)
{
    select->awaits_origin = false;
    return selection_needs_clock(select->selection)
               ? clock_window_narrow(&select->base, &select->seen, select->origin, &select->window)
               : TBT_OK;
}

static tbt_status hold_until_origin(struct select *select)
{
    tbt_reader *source = select->base.source;
    struct extent pieces = NO_EXTENT;
    while (select->awaits_origin) {
        tbt_batch *batch;
        TRY(tbt_reader_next(source, &batch));
        if (!batch)
            break;
        extent_add_batch(&select->seen, batch);
        select->origin = MIN(select->origin, batch_time_range(batch).first);
        add_pieces(&pieces, batch);
        batch->failed |= !watermarks_follow(&select->watermarks, batch);
        TRY(spool_put(&select->held, batch));
        select->awaits_origin = select->origin == ABSENT ||
                                selection_needs_end(select->selection) ||
                                (!(source->traits & STREAM_ORDERED) &&
                                 watermarks_passed(&select->watermarks) < select->origin);
    }
    if (select->origin == ABSENT) {
        select->origin = pieces.time.first;
        select->seen = pieces;
    }
    return place_window(select);
}

/* Outside a window, or among the spans that an earlier stage has dropped, there may be others. */
static void warn_of_no_match(const struct select *select)
{
    tbt_session *session = select->base.session;
    struct buffer others = {0};
    if (!select->has_window && !(select->has_timeline && selection_judges_spans(select->selection)))
        alternatives_put(&select->alternatives, session, &others);
    if (others.length == 0)
        buffer_put_text(&others, "; 'tbtool info' shows what it has");
    session_warn(session, "%s: no sample matches the selection%s", select->base.name,
                 buffer_text(&others));
    session->catalog->failed |= others.failed;
    buffer_release(&others);
}

/* Runs and their events can be announced anywhere, so only the end can tell these things. */
static tbt_status conclude(const struct select *select)
{
    tbt_session *session = select->base.session;
    const char *name = select->base.name;
    TRY(selected_events_require(&select->base));
    if (select->has_untimed && select->origin == ABSENT)
        return session_fail(session, TBT_BAD_REQUEST, "%s: its samples have no times; leave out %s",
                            name,
                            selection_needs_clock(select->selection) ? "--last, --since and --until"
                                                                     : "--start and --end");
    if (select->has_untimed)
        session_warn(session, "%s: samples that have no time are in no window, and were left out",
                     name);
    if (select->selection->least_duration && !select->has_timeline)
        session_warn(session, "%s: has no spans, so --min-duration drops nothing", name);
    if (!select->has_kept)
        warn_of_no_match(select);
    ARRAY_EACH(event, &session->catalog->events) {
        if (event->flags & EVENT_AUXILIARY)
            session_warn(session, "%s: the hardware trace of %s cannot be cut, and is kept whole",
                         name, catalog_text(session->catalog, event->name));
    }
    return TBT_OK;
}

static uint64_t time_after(uint64_t origin, uint64_t since)
{
    return origin + MIN(since, ABSENT - 1 - origin);
}

/* The samples that the reader skips have a say in the output's unit too. */
static void weigh_totals(tbt_session *session, const struct tally *tally)
{
    for (uint32_t event = 1; event < tally->events.count; event++) {
        struct event_tally total = tally->events.items[event];
        if (total.samples || total.weight)
            weighing_note(session, event, total.samples, total.weight);
    }
}

static tbt_status select_next(tbt_reader *reader, tbt_batch **batch)
{
    struct select *select = (struct select *)reader;
    if (select->awaits_origin)
        TRY(hold_until_origin(select));
    TRY(select->held.held ? spool_take(&select->held, select->released++, batch)
                          : tbt_reader_next(reader->source, batch));
    if (*batch && selection_needs_clock(select->selection)) {
        extent_add_batch(&select->seen, *batch);
        TRY(clock_window_check(reader, &select->seen));
    }
    if (!*batch && timeline_window_has_rest(&select->timeline)) {
        TRY(reader_new_batch(reader, BATCH_DETACHED, batch));
        timeline_window_begin(&select->timeline, *batch);
    } else if (!*batch) {
        return conclude(select);
    } else if (select->has_window && (*batch)->flags & BATCH_TIMELINE && select->origin != ABSENT) {
        uint64_t end = select->window.end;
        select->timeline.time =
            (struct time_range){time_after(select->origin, select->window.start),
                                end == ABSENT ? ABSENT : time_after(select->origin, end)};
        timeline_window_cut(&select->timeline, batch);
    }
    filter(select, *batch);
    return TBT_OK;
}

static void select_release(tbt_reader *reader)
{
    struct select *select = (struct select *)reader;
    watermarks_release(&select->watermarks);
    spool_release(&select->held);
    thread_owners_release(&select->owners);
    alternatives_release(&select->alternatives);
    cutter_release(&select->timeline.cutter);
}

/* An index knows the earliest sample, and lets the reader skip what is outside the window. */
static tbt_status consult_index(struct select *select)
{
    struct tally tally;
    tally_init(&tally);
    bool recalled;
    tbt_status status = reader_recall_tally(select->base.source, &tally, &recalled);
    /* The basis of a flight recording's chunk may be stored far from the samples that need it. */
    if (status == TBT_OK && recalled && tally.time.first != ABSENT &&
        !catalog_has_chunks(select->base.session->catalog) &&
        (tally.runs.count == 1 || !selection_needs_clock(select->selection))) {
        weigh_totals(select->base.session, &tally);
        select->origin = tally.time.first;
        ARRAY_EACH(run, &tally.runs)
            extent_add_run(&select->seen, select->base.session->catalog, *run, tally.time);
        status = place_window(select);
        reader_narrow(select->base.source,
                      (struct time_range){time_after(select->origin, select->window.start),
                                          time_after(select->origin, select->window.end - 1)});
    }
    tally_release(&tally);
    return status;
}

bool selection_has_window(const struct selection *selection)
{
    return selection->start > 0 || selection->end != ABSENT || selection_needs_clock(selection);
}

bool selection_judges_spans(const struct selection *selection)
{
    return selection->least_duration || selection->labels.count;
}

tbt_status stage_select(tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct select), .next = select_next, .release = select_release};
    tbt_session *session = (*reader)->session;
    const struct selection *selection = &session->settings.selection;
    bool has_window = selection_has_window(selection);
    if (!has_window && !selection->events.count && !selection->pids.count &&
        !selection->tids.count && !selection->cpus.count && !selection_judges_spans(selection))
        return TBT_OK;
    if (selection->start >= selection->end)
        return session_fail(session, TBT_BAD_REQUEST,
                            "--end must be later than --start; both count from the first sample");

    struct select *select = stage_new(reader, &ops, 0);
    if (!select)
        return session_out_of_memory(session);
    select->selection = selection;
    select->has_window = select->awaits_origin = has_window;
    select->origin = ABSENT;
    select->window = (struct clock_window){selection->start, selection->end};
    select->seen = NO_EXTENT;
    spool_init(&select->held, session, HOLDING_BUDGET);
    return has_window ? consult_index(select) : TBT_OK;
}
