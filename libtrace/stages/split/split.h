/* Writes a stream as parts that each open alone. */
#ifndef LIBTRACE_STAGES_SPLIT_SPLIT_H
#define LIBTRACE_STAGES_SPLIT_SPLIT_H

#include "libtrace/pipeline/reader.h"
#include "libtrace/stages/split/ring.h"

/* About how much JSON a part of `size` bytes holds in this format. */
uint64_t split_room(const tbt_format *format, uint64_t size);

/* As tbt_split, for a stream that is in time order and has all that the format needs. */
TBT_MUST_CHECK tbt_status split_stream(tbt_reader *reader, const tbt_format *format,
                                       const char *directory, tbt_grouping grouping, uint64_t size,
                                       uint64_t duration_ns, draft_salvager *salvage);

#endif
