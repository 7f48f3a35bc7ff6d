/* Sorts the recordings that a path stands for into runs: the parts of one stay together. */
#ifndef LIBTRACE_REPORTS_CHANGES_RERUNS_H
#define LIBTRACE_REPORTS_CHANGES_RERUNS_H

#include "libtrace/model/items.h"
#include "libtrace/session/session.h"

struct reruns {
    ARRAY(const char *) paths; /* run by run; they live as long as the session */
    ARRAY(struct span) runs;   /* stretches of `paths` */
    uint64_t passed_over;      /* files that are no recordings */
};

/* Release `reruns`, which starts zeroed, whether this succeeds or not. */
TBT_MUST_CHECK tbt_status reruns_find(tbt_session *session, const char *path,
                                      struct reruns *reruns);
void reruns_release(struct reruns *reruns);

#endif
