/* What the V8 profiles in a timeline have said so far, without which their later chunks cannot be
 * read. After a cut it is restated in two rows for each profile: the Profile event, with the time
 * of the last sample as its start, and a chunk that has all nodes so far and no samples.
 *
 * Both rows are marked as restated. Their true start is the time of the profile's last recorded
 * row, which tells a merge whether it has what they repeat. Memory grows with the nodes. */
#ifndef LIBTRACE_STAGES_V8_STATE_H
#define LIBTRACE_STAGES_V8_STATE_H

#include "libtrace/model/copier.h"

/* A zeroed one knows no profile. */
struct v8_state {
    ARRAY(struct v8_held_profile) profiles;
    struct map numbers; /* from 1 */
    tbt_batch *rows;    /* each profile's Profile event and first chunk */
    struct copier copier;
};

void v8_state_release(struct v8_state *state);

/* Takes in the batch's rows from `first` up to `end`, which come in time order. False when out of
 * memory. */
bool v8_state_follow(struct v8_state *state, const tbt_batch *batch, size_t first, size_t end);

/* Adds the rows of each profile that has not ended, at `time`. Failures mark the batch. */
void v8_state_restate(struct v8_state *state, uint64_t time, tbt_batch *out);

#endif
