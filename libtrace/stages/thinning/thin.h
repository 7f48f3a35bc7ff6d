/* Thinning a timeline: it is recorded and surveyed once, and can then be replayed with any number
 * of its rows. doc/accuracy.md says what is kept. */
#ifndef LIBTRACE_STAGES_THINNING_THIN_H
#define LIBTRACE_STAGES_THINNING_THIN_H

#include "libtrace/stages/downsample/replay.h"
#include "libtrace/stages/thinning/survey.h"

enum {
    MOST_TOTALS_ROOM = 16 * MIB
};

struct thinning_goal {
    uint64_t rows;  /* to keep of those that are not exempt; ABSENT for all, even if they overlap */
    bool is_strict; /* see plan_verdicts */
    uint64_t totals_room;
    struct omissions omissions;
};

/* Completes a survey that has been given all batches of a tape. */
TBT_MUST_CHECK tbt_status thinning_prepare(struct row_survey *survey);

/* The reader borrows the tape and its survey, and works in `session`, which may be a scope. The
 * same goal always gives the same rows. Free the reader even after a failure. */
TBT_MUST_CHECK tbt_status thinning_open(struct tape *tape, struct row_survey *survey,
                                        const struct thinning_goal *goal, tbt_session *session,
                                        tbt_reader **reader);

#endif
