/* The stage that keeps fewer samples that weigh more. It keeps the stream's order, every record,
 * and the total of every event. */
#ifndef LIBTRACE_STAGES_DOWNSAMPLE_DOWNSAMPLE_H
#define LIBTRACE_STAGES_DOWNSAMPLE_DOWNSAMPLE_H

#include "libtrace/pipeline/reader.h"

/* Says by how much to thin an event; 1 or less leaves it whole. It is asked once for each event,
 * and is given the stage's source, where it can keep what it needs to know. */
typedef double downsample_policy(const tbt_reader *source, uint32_t event);

/* Both need a bound stream. The second thins all events by one factor, which is at least 1. */
TBT_MUST_CHECK tbt_status stage_downsample(tbt_reader **reader, downsample_policy *policy);
TBT_MUST_CHECK tbt_status stage_downsample_by(tbt_reader **reader, double factor);

/* Whether samples of the event may stand in for each other. */
static inline bool downsample_can_thin(const struct event *event)
{
    return !(event->flags & (EVENT_TRACE | EVENT_AUXILIARY | EVENT_SIGNED));
}

#endif
