/* The ids and labels that a run has, for the message about a selection that matches nothing. */
#ifndef LIBTRACE_STAGES_ALTERNATIVES_H
#define LIBTRACE_STAGES_ALTERNATIVES_H

#include "libtrace/model/batch.h"

enum alternative_kind {
    ALTERNATIVE_PID,
    ALTERNATIVE_TID,
    ALTERNATIVE_CPU,
    ALTERNATIVE_LABEL,
    ALTERNATIVE_KINDS,
};

/* The first few of each kind. A zeroed one has none. */
struct alternatives {
    struct map of[ALTERNATIVE_KINDS];
};

void alternatives_release(struct alternatives *alternatives);

/* Notes the kinds that the session selects by. Lack of memory marks the batch. */
void alternatives_note(struct alternatives *alternatives, tbt_batch *batch);

/* Appends a clause for each of those kinds, after a semicolon. */
void alternatives_put(const struct alternatives *alternatives, const tbt_session *session,
                      struct buffer *out);

#endif
