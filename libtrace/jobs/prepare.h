/* Puts the stages that a writer or a report needs in front of it. */
#ifndef LIBTRACE_JOBS_PREPARE_H
#define LIBTRACE_JOBS_PREPARE_H

#include "libtrace/pipeline/format.h"

/* Adds the stages that the format's writer, or the session's options, call for. */
TBT_MUST_CHECK tbt_status prepare_for_format(tbt_reader **reader, const tbt_format *format);

/* The same, but samples are not yet turned into spans, since they are better thinned as samples. */
TBT_MUST_CHECK tbt_status prepare_for_thinning(tbt_reader **reader, const tbt_format *format);

/* Like tbt_reader_flatten, but the counts of a timeline's rows add up to its number of spans. */
TBT_MUST_CHECK tbt_status prepare_for_counting(tbt_reader **reader);

/* Adds the stages that keep what the session selects. */
TBT_MUST_CHECK tbt_status prepare_selection(tbt_reader **reader);

/* Thinning makes spans start and end together, and then only the order of their rows says how they
 * nest. This puts the rows of a Perfetto trace in that order. */
TBT_MUST_CHECK tbt_status prepare_tracks_for_thinning(tbt_reader **reader);

/* For a stream that a window or a split will cut. */
TBT_MUST_CHECK tbt_status prepare_for_cutting(tbt_reader **reader);

#endif
