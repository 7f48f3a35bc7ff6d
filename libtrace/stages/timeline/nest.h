/* The stage that turns samples into nested spans, the reverse of flatten. A sample is drawn from
 * its time on, for as long as it weighs (see pace.h), so self time by name keeps the totals.
 *
 * A sample that comes about when the one before it on its thread ends is moved to that end, and the
 * callers that the two share become one span. Samples without a time lie side by side. The rows of
 * a timeline pass as they are, and beside its spans the samples get threads of their own.
 *
 * It takes a named stream in time order, and does not give one. */
#ifndef LIBTRACE_STAGES_TIMELINE_NEST_H
#define LIBTRACE_STAGES_TIMELINE_NEST_H

#include "libtrace/pipeline/reader.h"

TBT_MUST_CHECK tbt_status stage_nest(tbt_reader **reader);

#endif
