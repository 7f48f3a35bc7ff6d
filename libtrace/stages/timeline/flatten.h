/* The stage that turns the spans of each thread into weighted stacks. Each stretch of time goes to
 * the innermost open span, with the others as its callers, so that the weights add up to the time
 * in which any span was open. Of spans that overlap, the one that began later is the inner one. A
 * span that never ends lasts until its thread's last row.
 *
 * Samples pass as they are, and the timeline's other rows are dropped. It takes a stream in time
 * order, and does not give one. */
#ifndef LIBTRACE_STAGES_TIMELINE_FLATTEN_H
#define LIBTRACE_STAGES_TIMELINE_FLATTEN_H

#include "libtrace/pipeline/reader.h"

TBT_MUST_CHECK tbt_status stage_flatten(tbt_reader **reader);

#endif
