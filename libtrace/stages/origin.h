/* The stage that notes the time from which --start and --end count. It stands before any selection,
 * changes nothing, and does no work until somebody asks. */
#ifndef LIBTRACE_STAGES_ORIGIN_H
#define LIBTRACE_STAGES_ORIGIN_H

#include "libtrace/pipeline/reader.h"

TBT_MUST_CHECK tbt_status stage_note_origin(tbt_reader **reader);

/* Call it before reading. The result points to the earliest time so far, or to ABSENT, and lasts as
 * long as the reader. */
const uint64_t *origin_watch(tbt_reader *reader);

#endif
