/* The check that the events which a selection names exist. */
#ifndef LIBTRACE_STAGES_SELECTED_EVENTS_H
#define LIBTRACE_STAGES_SELECTED_EVENTS_H

#include "libtrace/pipeline/reader.h"

/* For a reader that has ended. The error lists the events that there are. */
TBT_MUST_CHECK tbt_status selected_events_require(const tbt_reader *reader);

#endif
