/* The stage that turns recorded stack memory into call chains.
 *
 * It marks an event EVENT_UNWOUND when its run is announced, and from then on no sample of that
 * event has a snapshot. The snapshots of an architecture that it does not know stay as they are. */
#ifndef LIBTRACE_STAGES_SYMBOLS_UNWIND_H
#define LIBTRACE_STAGES_SYMBOLS_UNWIND_H

#include "libtrace/pipeline/reader.h"

TBT_MUST_CHECK tbt_status stage_unwind(tbt_reader **reader);

#endif
