/* Each lane has a stack of its open spans, and one heap says which lane has an end due next. */
#include "formats/perfetto/writing/lanes.h"

#include "libtrace/base/hash.h"
#include "libtrace/base/heap.h"
#include "libtrace/model/timeline.h"

enum {
    /* Recorders round starts and lengths to microseconds, so a span may stick out by this much. */
    ROUNDING = 1000
};

struct lane {
    uint64_t track;
    uint32_t further; /* the index of its thread's next lane; 0 if there is none */
    size_t begins;    /* among the open spans */
    size_t paused;    /* spans above the open ones, which have been ended and go on */
    ARRAY(struct lane_span) open;
};

struct due_end {
    uint64_t time;
    size_t lane;
};

static inline bool is_due_earlier(struct due_end one, struct due_end other)
{
    return one.time < other.time;
}

void lanes_release(struct lanes *lanes)
{
    ARRAY_EACH(lane, &lanes->of)
        ARRAY_RELEASE(&lane->open);
    ARRAY_RELEASE(&lanes->of);
    ARRAY_RELEASE(&lanes->due);
    map_release(&lanes->numbers);
    map_release(&lanes->names);
}

uint64_t lanes_track(struct lanes *lanes, struct composer *composer, uint32_t pid, uint32_t tid,
                     uint32_t name)
{
    pid = pid == ABSENT_ID ? 0 : pid;
    bool is_new, is_thread = tid != ABSENT_ID;
    uint64_t track = composer_track(composer, hash_pair(pid, tid), &is_new);
    if (!is_new && (!name || map_get(&lanes->names, pid, tid) == name))
        return track;
    composer->envelopes->failed |= !map_set(&lanes->names, pid, tid, name);
    struct buffer *out = composer_open_descriptor(composer, track);
    size_t start = wire_open(out, is_thread ? TRACK_THREAD : TRACK_PROCESS);
    wire_put_varint(out, TASK_PID, pid);
    if (is_thread)
        wire_put_varint(out, THREAD_TID, tid);
    if (name)
        wire_put_bytes(out, is_thread ? THREAD_NAME : PROCESS_NAME,
                       catalog_bytes(composer->catalog, name));
    wire_close(out, start);
    composer_close_descriptor(composer);
    return track;
}

static void put_end(struct composer *composer, const struct lane *lane,
                    const struct lane_span *span, uint64_t time)
{
    bool is_final = time == span->end;
    if (span->is_one_event)
        return;
    composer_begin(composer, lane->track, SLICE_END, 0, 0);
    wire_put_number(&composer->event, EVENT_CPU_TIME_US, is_final ? span->cpu_time_us : 0);
    composer_finish(composer, time, is_final ? &span->changes : &(struct row_changes){0});
}

/* Ends the spans above the one at `index`, and takes that one out from under them. */
static void pause_above(struct composer *composer, struct lane *lane, size_t index, uint64_t time)
{
    for (size_t i = lane->open.count; --i > index;)
        put_end(composer, lane, &lane->open.items[i], time);
    lane->begins -= lane->open.items[index].end == ABSENT;
    ARRAY_REMOVE(&lane->open, index, 1);
    lane->paused = lane->open.count - index;
}

static void resume(struct composer *composer, struct lane *lane, uint64_t time)
{
    size_t kept = lane->open.count - lane->paused;
    for (size_t i = kept; i < lane->open.count; i++) {
        const struct lane_span *span = &lane->open.items[i];
        if (span->end - time <= ROUNDING)
            continue;
        composer_begin(composer, lane->track, SLICE_BEGIN, span->name, span->category);
        composer_finish(composer, time, &(struct row_changes){0});
        lane->open.items[kept++] = *span;
    }
    lane->open.count = kept;
    lane->paused = 0;
}

/* Those that are under a begin are left, since its end may still come at this time. */
static void end_innermost(struct composer *composer, struct lane *lane, uint64_t time)
{
    for (; lane->open.count && ARRAY_LAST(&lane->open)->end <= time; lane->open.count--)
        put_end(composer, lane, ARRAY_LAST(&lane->open), ARRAY_LAST(&lane->open)->end);
}

static void end_covered(struct composer *composer, struct lane *lane, uint64_t time)
{
    for (size_t index = lane->open.count; lane->begins && index-- > 0;) {
        struct lane_span span = lane->open.items[index];
        if (span.end > time)
            continue;
        pause_above(composer, lane, index, time);
        put_end(composer, lane, &span, time);
        resume(composer, lane, time);
    }
}

void lanes_advance(struct lanes *lanes, struct composer *composer, uint64_t time)
{
    while (lanes->due.count && lanes->due.items[0].time < time) {
        struct due_end due = lanes->due.items[0];
        HEAP_POP(&lanes->due, is_due_earlier);
        end_innermost(composer, &lanes->of.items[due.lane], due.time);
        end_covered(composer, &lanes->of.items[due.lane], due.time);
    }
}

static uint32_t tid_of(const struct sample *row)
{
    return row->tid != ABSENT_ID ? row->tid : row->pid != ABSENT_ID ? row->pid : 0;
}

/* `name` may be empty. */
static uint64_t child_track(struct composer *composer, uint64_t subject, uint64_t thread,
                            struct bytes name)
{
    bool is_new;
    uint64_t track = composer_track(composer, hash_pair(subject, thread), &is_new);
    struct buffer *out = composer_open_descriptor(composer, track);
    wire_put_varint(out, TRACK_PARENT, thread);
    if (name.length)
        wire_put_bytes(out, TRACK_NAME, name);
    composer_close_descriptor(composer);
    return track;
}

/* For a row that comes from a further track, such as a redacted one. */
static uint64_t former_track(struct lanes *lanes, struct composer *composer, const tbt_batch *batch,
                             const struct sample *row)
{
    uint64_t thread = lanes_track(lanes, composer, row->pid, row_on_own_thread(batch, *row).tid, 0);
    uint32_t name =
        row->thread_name ? row->thread_name : (uint32_t)map_get(&lanes->names, row->pid, row->tid);
    return child_track(composer, row->tid, thread,
                       row->marks & MARK_SPILLED ? bytes_of_text(SPILL_TRACK_NAME)
                                                 : catalog_bytes(composer->catalog, name));
}

/* NULL when out of memory, like the next. */
static struct lane *first_lane(struct lanes *lanes, struct composer *composer,
                               const tbt_batch *batch, const struct sample *row)
{
    struct map_entry *number = map_entry(&lanes->numbers, row->pid, tid_of(row));
    if (!number || (!number->value && !ARRAY_PUSH(&lanes->of, (struct lane){0}))) {
        composer->envelopes->failed = true;
        return NULL;
    }
    number->value = number->value ? number->value : lanes->of.count;
    struct lane *lane = &lanes->of.items[number->value - 1];
    if (row->marks & MARK_FURTHER_TRACK)
        lane->track = lane->track ? lane->track : former_track(lanes, composer, batch, row);
    else if (!lane->track || row->thread_name)
        lane->track = lanes_track(lanes, composer, row->pid, tid_of(row), row->thread_name);
    /* A flow may start where its span ends. */
    if (!shape_is_flow(row->shape))
        end_innermost(composer, lane, row->time);
    return lane;
}

static struct lane *further_lane(struct lanes *lanes, struct composer *composer, struct lane *lane,
                                 uint64_t thread)
{
    if (lane->further)
        return &lanes->of.items[lane->further];
    uint64_t track = child_track(composer, lane->track, thread, bytes_of_text(SPILL_TRACK_NAME));
    size_t index = (size_t)(lane - lanes->of.items);
    if (!ARRAY_PUSH(&lanes->of, (struct lane){.track = track})) {
        composer->envelopes->failed = true;
        return NULL;
    }
    lanes->of.items[index].further = (uint32_t)lanes->of.count - 1;
    return ARRAY_LAST(&lanes->of);
}

/* Whether the span nests in the lane, if need be by giving up what rounding has added. */
static bool make_fit(const struct lane *lane, struct lane_span *span, uint64_t start)
{
    uint64_t limit = lane->open.count ? ARRAY_LAST(&lane->open)->end : ABSENT;
    if (span->end == ABSENT || span->end <= limit)
        return true;
    if (span->end - limit > MIN((uint64_t)ROUNDING, limit - start))
        return false;
    span->end = limit;
    return true;
}

uint64_t lanes_begin(struct lanes *lanes, struct composer *composer, const tbt_batch *batch,
                     const struct sample *row, struct lane_span *span)
{
    struct lane *lane = first_lane(lanes, composer, batch, row);
    uint64_t thread = lane ? lane->track : 0;
    while (lane && !make_fit(lane, span, row->time)) {
        if ((lane = further_lane(lanes, composer, lane, thread)))
            end_innermost(composer, lane, row->time);
    }
    span->is_one_event = lane && span->end != ABSENT && !(row->marks & MARK_TRUE_TIMES) &&
                         row->time % NANOSECONDS_IN_US == 0 && span->end % NANOSECONDS_IN_US == 0 &&
                         (!lane->open.count || ARRAY_LAST(&lane->open)->is_one_event);
    if (!lane || !ARRAY_PUSH(&lane->open, *span) ||
        (span->end != ABSENT &&
         !ARRAY_PUSH(&lanes->due, (struct due_end){span->end, (size_t)(lane - lanes->of.items)}))) {
        composer->envelopes->failed = true;
        return thread;
    }
    lane->begins += span->end == ABSENT;
    if (span->end != ABSENT)
        HEAP_RISE(&lanes->due, is_due_earlier);
    return lane->track;
}

uint64_t lanes_instant(struct lanes *lanes, struct composer *composer, const tbt_batch *batch,
                       const struct sample *row)
{
    const struct lane *lane = first_lane(lanes, composer, batch, row);
    return lane ? lane->track : 0;
}

uint64_t lanes_end(struct lanes *lanes, struct composer *composer, const tbt_batch *batch,
                   const struct sample *row)
{
    struct lane *lane = first_lane(lanes, composer, batch, row);
    if (!lane || !lane->begins)
        return 0;
    size_t index = lane->open.count - 1;
    while (lane->open.items[index].end != ABSENT)
        index--;
    pause_above(composer, lane, index, row->time);
    return lane->track;
}

void lanes_resume(struct lanes *lanes, struct composer *composer, const struct sample *row)
{
    resume(composer, &lanes->of.items[map_get(&lanes->numbers, row->pid, tid_of(row)) - 1],
           row->time);
}
