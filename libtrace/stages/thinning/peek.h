/* Finding out whether a stream is a timeline, before its stages or its format are chosen. */
#ifndef LIBTRACE_STAGES_THINNING_PEEK_H
#define LIBTRACE_STAGES_THINNING_PEEK_H

#include "libtrace/pipeline/reader.h"

/* Reads up to the first rows, and adds a stage that gives them back. */
TBT_MUST_CHECK tbt_status stage_peek(tbt_reader **reader, bool *is_timeline);

#endif
