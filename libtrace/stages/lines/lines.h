/* The stages for inlined calls, files and lines. */
#ifndef LIBTRACE_STAGES_LINES_LINES_H
#define LIBTRACE_STAGES_LINES_LINES_H

#include "libtrace/pipeline/reader.h"

/* Names the stream, and gives them to the frames that have no file or line yet. A frame's address
 * stays as it is, so one that is both sampled and returned to becomes two frames. */
TBT_MUST_CHECK tbt_status stage_lines(tbt_reader **reader);

/* Changes nothing, and notes at the end if stage_lines could tell more of the module with the most
 * samples. The stream must have been named. */
TBT_MUST_CHECK tbt_status stage_lines_hint(tbt_reader **reader);

#endif
