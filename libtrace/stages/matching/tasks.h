/* The stage that keeps the threads and processes whose names the session selects. A sample goes by
 * the names of its moment. A timeline's thread is kept whole if it ever has such a name. */
#ifndef LIBTRACE_STAGES_MATCHING_TASKS_H
#define LIBTRACE_STAGES_MATCHING_TASKS_H

#include "libtrace/pipeline/reader.h"

/* It takes a bound stream. */
TBT_MUST_CHECK tbt_status stage_match_tasks(tbt_reader **reader);

#endif
