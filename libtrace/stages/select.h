/* The stage that keeps the samples which the session's selection names. It adds nothing where
 * everything is selected, and comes before any stage that hides a reader's index. */
#ifndef LIBTRACE_STAGES_SELECT_H
#define LIBTRACE_STAGES_SELECT_H

#include "libtrace/pipeline/reader.h"

bool selection_has_window(const struct selection *selection);

/* Whether a timeline has to pass through stage_filter_spans first. */
bool selection_judges_spans(const struct selection *selection);

/* For a window, a timeline must be in time order. */
TBT_MUST_CHECK tbt_status stage_select(tbt_reader **reader);

#endif
