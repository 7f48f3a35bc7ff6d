/* A perf.data states its events more than once: in the attrs, in their copy among the features, and
 * by their ids in the id index. Where these differ, the records decide. */
#ifndef FORMATS_PERF_REPAIR_RIVALS_H
#define FORMATS_PERF_REPAIR_RIVALS_H

#include "formats/perf/structure/layout.h"

/* Whether perf would open a file with these events. */
bool layout_is_coherent(const struct perf_layout *layout);

/* Replaces the layout if a rival explains `evidence`, the first records, better, and then says
 * where that came from; NULL otherwise. `described` is FEATURE_EVENTS, or empty. */
const char *layout_meet_rivals(struct perf_layout *layout, tbt_session *session,
                               struct bytes described, struct bytes evidence);

#endif
