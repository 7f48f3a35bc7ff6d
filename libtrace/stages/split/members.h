/* The processes, threads and stack frames that some items of a timeline mention. */
#ifndef LIBTRACE_STAGES_SPLIT_MEMBERS_H
#define LIBTRACE_STAGES_SPLIT_MEMBERS_H

#include "libtrace/model/batch.h"

/* A zeroed one has none. */
struct members {
    struct map tasks;  /* by recording, and by pid and tid; the tid is absent for the process */
    struct map frames; /* by recording, and by a hash of the id */
};

/* Which states, such as names, some members need. */
enum state_reach {
    REACH_ALL,
    REACH_PROCESS, /* those of their processes, with all threads */
    REACH_THREAD,  /* those of their threads, and of the processes themselves */
};

void members_release(struct members *members);

/* Both are false when out of memory. States without a time mention nobody. */
bool members_note_row(struct members *members, const tbt_batch *batch, const struct sample *row);
bool members_note_frames(struct members *members, const tbt_batch *batch);

bool members_need_state(const struct members *members, enum state_reach reach,
                        const tbt_batch *batch, const struct sample *state);

/* How `frames` knows the id of a stack frame, which may be a JSON string or a number. */
uint64_t frame_id_hash(struct bytes id);

#endif
