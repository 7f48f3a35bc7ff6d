/* Trials: a stream is written to nowhere, to learn its size in a format. */
#ifndef LIBTRACE_JOBS_FIT_TRIAL_H
#define LIBTRACE_JOBS_FIT_TRIAL_H

#include "libtrace/pipeline/format.h"

struct trials {
    const tbt_format *format;
    uint64_t limit;
    tbt_session *scope;    /* that they run in */
    ARRAY(double) factors; /* of the catalog's events, before the first */
};

/* A stream that can be opened again and again. */
struct candidate {
    /* The reader is freed even after a failure. */
    tbt_status (*open)(void *context, tbt_session *session, uint64_t rows, tbt_reader **reader);
    void *context;
    uint64_t rows; /* about how many it is to have */
    bool is_hasty; /* an estimate will do as soon as the limit is passed */
};

/* Call it when the catalog has all events. */
TBT_MUST_CHECK tbt_status trials_begin(struct trials *trials, tbt_session *session);
void trials_release(struct trials *trials);

/* Opens the candidate in `session`, as each trial does in its scope. */
TBT_MUST_CHECK tbt_status trials_open(const struct trials *trials,
                                      const struct candidate *candidate, tbt_session *session,
                                      tbt_reader **reader);

/* A size far above the limit is an estimate. */
TBT_MUST_CHECK tbt_status trials_measure(const struct trials *trials,
                                         const struct candidate *candidate, uint64_t *size);

#endif
