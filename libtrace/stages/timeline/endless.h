/* The stage that finds the begins on tracks that never end, and gives them MARK_ENDLESS. A cut
 * supplies no end for those, so that a span which the recording leaves unfinished is so in each
 * part, and has no length that was never measured.
 *
 * It takes a stream in time order, and holds all of it back in a temporary file. */
#ifndef LIBTRACE_STAGES_TIMELINE_ENDLESS_H
#define LIBTRACE_STAGES_TIMELINE_ENDLESS_H

#include "libtrace/pipeline/reader.h"

TBT_MUST_CHECK tbt_status stage_find_endless(tbt_reader **reader);

#endif
