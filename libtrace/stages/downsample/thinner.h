/* Thins windows event by event, and keeps each event at its ratio from one window to the next.
 * Only thinner_report touches the session. */
#ifndef LIBTRACE_STAGES_DOWNSAMPLE_THINNER_H
#define LIBTRACE_STAGES_DOWNSAMPLE_THINNER_H

#include "libtrace/session/session.h"
#include "libtrace/stages/downsample/picker.h"
#include "libtrace/stages/downsample/shares.h"
#include "libtrace/stages/downsample/window.h"

struct thinned_event {
    double factor; /* 1 leaves it whole */
    struct pool pool;
    uint64_t samples;
    uint64_t kept;
    uint64_t weight;
};

/* Zero it, seed the picker, and give each event of a window its factor beforehand. */
struct thinner {
    struct picker picker;
    ARRAY(struct thinned_event) events; /* by number in the catalog */
};

void thinner_release(struct thinner *thinner);

/* TBT_SYSTEM is a lack of memory, and TBT_UNUSABLE a sum beyond 64 bits. */
TBT_MUST_CHECK tbt_status thinner_thin(struct thinner *thinner, struct window *window);

/* Adds the list "downsampled" to the summary. */
TBT_MUST_CHECK tbt_status thinner_report(const struct thinner *thinner, const struct shares *shares,
                                         tbt_session *session);

#endif
