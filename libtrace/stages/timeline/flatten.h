/* The stage that turns the spans of each thread into weighted stacks. Each stretch of time goes to
 * the innermost open span, with the others as its callers, so that the weights add up to the time
 * in which any span was open. Of spans that overlap, the one that began later is the inner one. A
 * span that never ends lasts until its thread's last row.
 *
 * Samples pass as they are, and the timeline's other rows are dropped. It takes a stream in time
 * order, and does not give one. */
#ifndef LIBTRACE_STAGES_TIMELINE_FLATTEN_H
#define LIBTRACE_STAGES_TIMELINE_FLATTEN_H

#include "libtrace/pipeline/reader.h"

/* What the `count` of the rows that come out adds up to. */
enum flat_count {
    COUNT_STRETCHES, /* each is a sample like any other */
    /* A stretch counts as 0, and each span has one further row that counts as 1 and weighs nothing.
     * Writers do not take such rows. */
    COUNT_SPANS,
    COUNT_SPANS_IN_PLACE, /* the same, but that row has the spans around it as its callers */
};

TBT_MUST_CHECK tbt_status stage_flatten(tbt_reader **reader, enum flat_count count);

/* Whether an end can belong to a begin, given the strings that name them. It ends the innermost
 * span that it matches, or none, as in Perfetto. So one lost row does not shift all later pairs. */
static inline bool end_matches(const struct catalog *catalog, uint32_t end, uint32_t begin)
{
    return end == begin || catalog_bytes(catalog, end).length == 0;
}

/* Of so many open spans, the outermost that an end can still belong to. Without a limit, ends that
 * match nothing would each search all the begins that they have left open. */
static inline size_t end_reach(size_t open)
{
    return open - MIN(open, (size_t)256);
}

#endif
