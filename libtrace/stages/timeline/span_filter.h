/* The stage that judges a timeline's spans by the selection's labels and least duration. A begin
 * and its end get one verdict, and a flow's step shares that of the span that it lies in.
 *
 * It takes a stream in time order, and gives the rejected rows a count of 0. stage_select must come
 * next and remove them: a window counts from the first row, whether or not that is selected. */
#ifndef LIBTRACE_STAGES_TIMELINE_SPAN_FILTER_H
#define LIBTRACE_STAGES_TIMELINE_SPAN_FILTER_H

#include "libtrace/pipeline/reader.h"

TBT_MUST_CHECK tbt_status stage_filter_spans(tbt_reader **reader);

#endif
