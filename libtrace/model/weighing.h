/* Whether the input's samples all weigh the same, which decides between counts and weights in the
 * formats that hold only one of them. It is found out as the input is read, before any stage, so
 * that a selection, a part or a thinned run has the unit of the whole. */
#ifndef LIBTRACE_MODEL_WEIGHING_H
#define LIBTRACE_MODEL_WEIGHING_H

#include "libtrace/model/batch.h"

/* A run's property: the number of groups in which its events took turns, where its samples weigh
 * more for that than its source bytes say. */
#define PROPERTY_MULTIPLEXED "multiplexed_groups"

/* Takes note of input samples of the event `number` that have so much weight together. */
void weighing_note(tbt_session *session, uint32_t number, uint64_t samples, uint64_t weight);
void weighing_note_batch(const tbt_batch *batch);

/* For input that comes after the unit has been chosen: it changes no weighing, and warns if its
 * samples would have. */
void weighing_check_batch(const tbt_batch *batch);

/* What each recorded sample of the event weighs, as far as is known; 0 if they differ. */
static inline uint64_t event_sample_weight(const struct event *event)
{
    return event->weighing.is_uneven ? 0 : event->weighing.each;
}

/* Whether to write counts for the events of this name, or with 0 for all events together.
 * TBT_OPTION_VALUES overrides the input. */
bool values_are_samples(const tbt_session *session, uint32_t name);

#endif
