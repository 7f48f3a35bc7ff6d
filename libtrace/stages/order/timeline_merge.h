/* The timelines among a merge's inputs. They wait here until all have been read, since a trace may
 * give the origin of its times last. Their cuts are undone, and they are aligned. */
#ifndef LIBTRACE_STAGES_ORDER_TIMELINE_MERGE_H
#define LIBTRACE_STAGES_ORDER_TIMELINE_MERGE_H

#include "libtrace/stages/order/align.h"
#include "libtrace/stages/order/sorter.h"
#include "libtrace/stages/timeline/fragments.h"
#include "libtrace/stages/timeline/rejoin.h"

struct timeline_merge {
    struct spool held;
    struct rejoiner rejoiner;
    struct fragment_joiner fragments;
    struct aligner aligner;
    struct map wholes; /* the ids of the runs in earlier inputs that were no parts */

    /* These are of the present input. */
    uint32_t first_run;
    bool has_timeline;
    bool is_of_part;
};

void timeline_merge_init(struct timeline_merge *merge, tbt_session *session);

/* Also takes a zeroed one. */
void timeline_merge_release(struct timeline_merge *merge);

/* Takes over a batch of the input `name`, even when it fails. */
TBT_MUST_CHECK tbt_status timeline_merge_put(struct timeline_merge *merge, tbt_batch *batch,
                                             const char *name);
TBT_MUST_CHECK tbt_status timeline_merge_end_input(struct timeline_merge *merge, bool is_last);

/* After the last input: whether the result is still only a part of its run; and a call that moves
 * it to the sorter. */
bool timeline_merge_is_part(const struct timeline_merge *merge);
TBT_MUST_CHECK tbt_status timeline_merge_finish(struct timeline_merge *merge,
                                                struct sorter *sorter);

#endif
