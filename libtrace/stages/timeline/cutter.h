/* What is open in a timeline at a moment: spans, async events that have begun, the latest row
 * of each counter and state, and V8's profiles. A cut ends these in the part before it, and
 * restates them in the part after it, with marks by which rejoin.h undoes both. Rows must come in
 * time order. */
#ifndef LIBTRACE_STAGES_TIMELINE_CUTTER_H
#define LIBTRACE_STAGES_TIMELINE_CUTTER_H

#include "libtrace/model/copier.h"
#include "libtrace/stages/v8/state.h"

/* A zeroed cutter has nothing open. Those of its functions that return bool are false when out of
 * memory, and the others mark the batch that they add to. */
struct cutter {
    tbt_batch *open; /* copies of the rows, in their order; NULL until there has been a timeline */
    /* About how much JSON a part holds; 0 if there is no limit. Counters, states and async events
     * each get a share of it. Past that the oldest are forgotten, which a note says. */
    uint64_t room;
    bool has_forgotten;
    struct v8_state profiles;

    /* The rest is scratch space. */
    ARRAY(struct followed_row) rows;
    struct map latest; /* by chain: the index of its latest open row, plus 1 */
    struct copier copier;
};

/* About how many bytes the row takes as JSON. */
uint64_t restated_size(const tbt_batch *batch, const struct sample *row);

/* For a row that holds until another replaces it, a hash that is equal for those others. Such rows
 * are counters, states and the snapshots of objects. For all else it is 0. */
uint64_t row_holding_chain(const tbt_batch *batch, const struct sample *row);

void cutter_release(struct cutter *cutter);

/* Takes in the batch's rows from `first` up to `end`. */
bool cutter_follow(struct cutter *cutter, const tbt_batch *batch, size_t first, size_t end);

/* Whether a span whose end is known goes on after `time`. */
bool cutter_has_spans_after(const struct cutter *cutter, uint64_t time);

/* Leaves open only the counters and states. */
void cutter_forget_spans(struct cutter *cutter);

/* Adds an end at `time` for all that has begun and is not endless, the innermost first. Rows that
 * are whole spans are ended with row_clip_end instead. */
void cutter_close(struct cutter *cutter, uint64_t time, tbt_batch *out);

/* Adds a row at `time` for all that is open then, and with `untimed` also the states without a
 * time. */
void cutter_restate(struct cutter *cutter, uint64_t time, bool untimed, tbt_batch *out);

/* Adds the batch's items from `*place` up to `end`, with no span going on after `until`, and moves
 * `*place` there. */
void cutter_copy(struct cutter *cutter, const tbt_batch *batch, struct batch_place *place,
                 struct batch_place end, uint64_t until, tbt_batch *out);

/* The place of the first item from `place` on that is a row or a timed piece, and is not before
 * `time`. */
struct batch_place place_of_time(const tbt_batch *batch, struct batch_place place, uint64_t time);

/* The time of the item if it is a row or a timed piece, and else ABSENT. */
uint64_t time_of_place(const tbt_batch *batch, struct batch_place place);

#endif
