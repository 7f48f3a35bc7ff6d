/* How the rows of a timeline belong together, and how they are cut. */
#ifndef LIBTRACE_MODEL_TIMELINE_H
#define LIBTRACE_MODEL_TIMELINE_H

#include "libtrace/model/batch.h"

/* The event of the spans on threads, which counts nanoseconds. */
#define SPAN_EVENT "span"

static inline bool shape_is_on_thread(enum row_shape shape)
{
    return shape == SHAPE_SPAN || shape == SHAPE_BEGIN || shape == SHAPE_END;
}

static inline bool shape_is_async(enum row_shape shape)
{
    return shape == SHAPE_ASYNC_BEGIN || shape == SHAPE_ASYNC_STEP || shape == SHAPE_ASYNC_END;
}

static inline bool shape_is_flow(enum row_shape shape)
{
    return shape == SHAPE_FLOW_START || shape == SHAPE_FLOW_STEP || shape == SHAPE_FLOW_END;
}

/* Whether such a row holds until the next of its chain. */
static inline bool shape_holds(enum row_shape shape)
{
    return shape == SHAPE_COUNTER || shape == SHAPE_STATE;
}

static inline bool shape_has_id(enum row_shape shape)
{
    return shape_is_async(shape) || shape_is_flow(shape) || shape_holds(shape);
}

static inline bool row_has_id(const struct sample *row)
{
    return shape_has_id(row->shape) || row->marks & MARK_FURTHER_TRACK;
}

/* The row, with its thread's tid in place of a track's. */
static inline struct sample row_on_own_thread(const tbt_batch *batch, struct sample row)
{
    if (row.marks & MARK_FURTHER_TRACK) {
        row.tid = (uint32_t)row_detail(batch, &row)->id;
        row.thread_name = 0;
    }
    return row;
}

/* A string: the name of the row's innermost function. */
static inline uint32_t row_name(const tbt_batch *batch, const struct sample *row)
{
    return catalog_symbol(batch->session->catalog, batch_frame_of(batch, row->stack)->symbol)->name;
}

/* Whether the row is a state without a time, which holds for the whole run. */
static inline bool row_is_lasting_state(const struct sample *row)
{
    return row->shape == SHAPE_STATE && row->time == ABSENT;
}

/* The id of the row's run. */
uint64_t row_recording(const tbt_batch *batch, const struct sample *row);

/* A hash of the row's recording and thread. */
uint64_t row_thread(const tbt_batch *batch, const struct sample *row);

/* A hash that is equal for the rows of one chain. The spans of a thread are one. Other chains have
 * a recording, a kind of shape, a name, labels, an id and, unless that is global, a process in
 * common; states also a thread. On a track, only flows need equal names and labels. */
uint64_t row_chain(const tbt_batch *batch, const struct sample *row);

/* The row's start and end before any cut. */
static inline struct time_range row_uncut(const tbt_batch *batch, const struct sample *row)
{
    const struct row_detail *detail = row_detail(batch, row);
    bool is_cut = row->marks & (MARK_CUT_START | MARK_CUT_END) && !(row->marks & MARK_WIDENED);
    return is_cut ? (struct time_range){detail->true_start, detail->true_end}
                  : (struct time_range){row->time, row_end(row)};
}

/* Whether the row only ends a part, and so belongs to the time before its own. */
static inline bool row_is_supplied_end(const struct sample *row)
{
    return row->marks & MARK_CUT_END && row->shape != SHAPE_SPAN;
}

/* Marks the row, and notes its true times unless an earlier mark has. */
void row_mark(tbt_batch *batch, struct sample *row, enum row_mark mark);

/* Ends a span at `time`, if it goes on after that. */
void row_clip_end(tbt_batch *batch, struct sample *row, uint64_t time);

/* Moves the start of a row on to `time`, and keeps the end of a span. */
void row_clip_start(tbt_batch *batch, struct sample *row, uint64_t time);

#endif
