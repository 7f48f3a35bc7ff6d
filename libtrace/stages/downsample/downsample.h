/* The stage that keeps fewer samples that weigh more. It keeps the stream's order, every record,
 * and the total of every event. */
#ifndef LIBTRACE_STAGES_DOWNSAMPLE_DOWNSAMPLE_H
#define LIBTRACE_STAGES_DOWNSAMPLE_DOWNSAMPLE_H

#include "libtrace/pipeline/reader.h"

/* Says by how much to thin an event; 1 or less leaves it whole. It is asked once for each event,
 * and is given the stage's source, where it can keep what it needs to know. */
typedef double downsample_policy(const tbt_reader *source, uint32_t event);

TBT_MUST_CHECK tbt_status stage_downsample(tbt_reader **reader, downsample_policy *policy);

/* Binds the stream, and unwinds it if the session asks for that, so that picking sees the stacks
 * that the user will. */
TBT_MUST_CHECK tbt_status downsample_prepare(tbt_reader **reader);

/* Whether samples of the event may stand in for each other. */
static inline bool downsample_can_thin(const struct event *event)
{
    return !(event->flags & (EVENT_TRACE | EVENT_AUXILIARY));
}

#endif
