/* The stage that keeps the samples whose stacks the session focuses on, and does not ignore. Of a
 * timeline it keeps the matching spans with all that lies in them, or leaves those out. */
#ifndef LIBTRACE_STAGES_MATCHING_STACKS_H
#define LIBTRACE_STAGES_MATCHING_STACKS_H

#include "libtrace/pipeline/reader.h"

static inline bool selection_judges_stacks(const struct selection *selection)
{
    return selection->focus || selection->ignore;
}

/* It takes a named stream, and a timeline in time order. */
TBT_MUST_CHECK tbt_status stage_match_stacks(tbt_reader **reader);

/* Dropping spans would cost a flattened stack its callers, or give an ignored span's time to its
 * parent. So whoever is about to flatten calls this, which lets timelines through the stage that
 * `reader` reads from, and then adds another such stage after flatten. */
void match_stacks_spare_timelines(tbt_reader *reader);

#endif
