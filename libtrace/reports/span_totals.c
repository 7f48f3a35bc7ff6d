/* Whole spans are counted as they come. Begins and ends wait in a sorter. */
#include "libtrace/reports/span_totals.h"

#include "libtrace/model/timeline.h"
#include "libtrace/stages/timeline/flatten.h"

struct awaited_end {
    uint64_t time;
    uint32_t name; /* string */
    uint32_t event;
};

struct span_thread {
    ARRAY(struct awaited_end) begun; /* the outermost first */
    uint64_t left_out;               /* begins that were too deep, and have not ended */
};

void span_totals_init(struct span_totals *totals, tbt_session *session)
{
    *totals = (struct span_totals){0};
    sorter_init(&totals->ends, session, SORTER_BUDGET);
}

void span_totals_release(struct span_totals *totals)
{
    ARRAY_EACH(thread, &totals->threads)
        ARRAY_RELEASE(&thread->begun);
    ARRAY_RELEASE(&totals->threads);
    map_release(&totals->thread_numbers);
    map_release(&totals->busy_threads);
    sorter_release(&totals->ends);
    copier_release(&totals->copier);
}

static bool note_thread(struct span_totals *totals, const tbt_batch *batch,
                        const struct sample *row)
{
    struct map_entry *entry = map_entry(&totals->thread_numbers, row_thread(batch, row), 0);
    if (entry && entry->value)
        return true;
    if (entry && ARRAY_PUSH(&totals->threads, (struct span_thread){0}))
        entry->value = totals->threads.count;
    struct sample own = row_on_own_thread(batch, *row);
    return entry && entry->value && map_set(&totals->busy_threads, row_thread(batch, &own), 0, 1);
}

tbt_status span_totals_add(struct span_totals *totals, const tbt_batch *batch)
{
    if (!(batch->flags & BATCH_TIMELINE))
        return TBT_OK;
    tbt_batch *ends = tbt_batch_new(batch->session);
    if (!ends)
        return session_out_of_memory(batch->session);
    copier_begin(&totals->copier, batch, ends);
    ARRAY_EACH(row, &batch->samples) {
        if (row->shape == SHAPE_SPAN || row->shape == SHAPE_BEGIN)
            ends->failed |= !note_thread(totals, batch, row);
        if (row->shape == SHAPE_SPAN) {
            totals->finished += row->count;
        } else if (shape_is_on_thread(row->shape) && row->time != ABSENT) {
            struct sample bare = *row;
            bare.source = (struct span){0};
            bare.detail = 0;
            copier_copy_sample(&totals->copier, &bare);
        }
    }
    return sorter_put(&totals->ends, ends);
}

/* False when out of memory. */
static bool match_row(struct span_totals *totals, const tbt_batch *batch, const struct sample *row,
                      struct tally *tally)
{
    uint64_t number = map_get(&totals->thread_numbers, row_thread(batch, row), 0);
    if (!number)
        return true;
    struct span_thread *thread = &totals->threads.items[number - 1];
    uint32_t name = row_name(batch, row);
    if (row->shape == SHAPE_BEGIN) {
        totals->unfinished++;
        if (thread->begun.count < LIMIT_STACK_DEPTH)
            return ARRAY_PUSH(&thread->begun, (struct awaited_end){row->time, name, row->event});
        session_warn(batch->session,
                     "a thread has over %d open spans; deeper ones count as unfinished",
                     LIMIT_STACK_DEPTH);
        thread->left_out++;
        return true;
    }
    if (thread->left_out) {
        thread->left_out--;
        return true;
    }
    for (size_t index = thread->begun.count; index-- > end_reach(thread->begun.count);) {
        struct awaited_end begun = thread->begun.items[index];
        if (!end_matches(batch->session->catalog, name, begun.name))
            continue;
        tally->events.items[begun.event].weight += row->time - begun.time;
        totals->unfinished--;
        totals->finished++;
        ARRAY_REMOVE(&thread->begun, index, 1);
        break;
    }
    return true;
}

tbt_status span_totals_finish(struct span_totals *totals, struct tally *tally)
{
    for (;;) {
        tbt_batch *batch;
        tbt_status status = sorter_take(&totals->ends, ABSENT, &batch);
        if (status != TBT_OK || !batch) {
            tbt_batch_free(batch);
            return status;
        }
        bool has_room = !batch_failed(batch);
        ARRAY_EACH(row, &batch->samples)
            has_room = has_room && match_row(totals, batch, row, tally);
        tbt_batch_free(batch);
        if (!has_room)
            return session_out_of_memory(totals->ends.session);
    }
}
