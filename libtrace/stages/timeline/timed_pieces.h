/* The elements of a trace's `samples`, and the markers of a Firefox profile. They are records and
 * not rows, but have a time and a thread, by which they are selected and dealt to parts. */
#ifndef LIBTRACE_STAGES_TIMELINE_TIMED_PIECES_H
#define LIBTRACE_STAGES_TIMELINE_TIMED_PIECES_H

#include "libtrace/model/batch.h"

bool record_is_timed_piece(const tbt_batch *batch, const struct record *record);

/* Like BATCH_TIMELINE, but also true of a batch that has only records of a timeline. */
bool batch_is_of_timeline(const tbt_batch *batch);

/* An element usually names only its thread, so the process has to be learnt from the rows. A zeroed
 * one knows none. */
struct thread_owners {
    struct map pids;     /* by recording and tid */
    struct map profiled; /* tids, by V8 profile */
};

void thread_owners_release(struct thread_owners *owners);

/* False when out of memory. */
bool thread_owners_learn(struct thread_owners *owners, const tbt_batch *batch);

/* The row's tid; for a chunk of a V8 profile, that of the thread which was sampled. */
uint32_t row_owning_thread(const struct thread_owners *owners, const tbt_batch *batch,
                           const struct sample *row);

/* A blank row with the piece's time, pid, tid and CPU, as far as they are known, and with an event
 * of its run. */
struct sample timed_piece_row(const struct thread_owners *owners, const tbt_batch *batch,
                              const struct record *record);

#endif
