/* The stage that leaves of a timeline only what flatten reads, so that there is less to sort: the
 * spans on threads without their arguments, and the states that name threads and processes.
 *
 * Samples pass as they are. The other rows of an event that the session selects by name, such as
 * instants, become samples that weigh 1, so that reports count them. */
#ifndef LIBTRACE_STAGES_TIMELINE_PARE_H
#define LIBTRACE_STAGES_TIMELINE_PARE_H

#include "libtrace/pipeline/reader.h"

TBT_MUST_CHECK tbt_status stage_pare(tbt_reader **reader);

#endif
