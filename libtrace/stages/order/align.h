/* Puts the timelines of several recordings, such as the ranks of a job, side by side in one.
 *
 * Those that know their wall clock come to count from the earliest origin, and the others keep
 * their times. A pid that an earlier recording has is replaced, and so are the ids that reach
 * across processes. Parts of one recording stay as they are. */
#ifndef LIBTRACE_STAGES_ORDER_ALIGN_H
#define LIBTRACE_STAGES_ORDER_ALIGN_H

#include "libtrace/stages/order/placement.h"

/* A zeroed one has seen nothing. */
struct aligner {
    struct map recordings;            /* by id: the name of its first input, a string */
    struct map pids;                  /* by recording and pid: the new pid */
    ARRAY(struct run_placement) runs; /* by number */
    struct thread_owners owners;
};

void aligner_release(struct aligner *aligner);

/* Takes note of a batch of a timeline, which comes from the input `name`. Failures mark the batch.
 */
void aligner_learn(struct aligner *aligner, tbt_batch *batch, const char *name);

/* Once all has been seen: decides, changes the runs' descriptions, and tells the user. */
TBT_MUST_CHECK tbt_status aligner_settle(struct aligner *aligner, tbt_session *session);

/* Then this moves a batch's items. Failures mark it. */
void aligner_apply(const struct aligner *aligner, tbt_batch *batch);

#endif
