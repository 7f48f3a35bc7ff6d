/* Counts the spans of a timeline and adds up their lengths, in whatever order its rows come. */
#ifndef LIBTRACE_REPORTS_SPAN_TOTALS_H
#define LIBTRACE_REPORTS_SPAN_TOTALS_H

#include "libtrace/model/copier.h"
#include "libtrace/model/tally.h"
#include "libtrace/stages/order/sorter.h"

struct span_totals {
    uint64_t finished;
    uint64_t unfinished;
    struct map busy_threads; /* an entry for each that has spans */

    /* The rest is private. */
    ARRAY(struct span_thread) threads; /* with one more for each further track */
    struct map thread_numbers;         /* from 1 */
    struct sorter ends;                /* begins and ends can be matched only in time order */
    struct copier copier;
};

void span_totals_init(struct span_totals *totals, tbt_session *session);
void span_totals_release(struct span_totals *totals);

TBT_MUST_CHECK tbt_status span_totals_add(struct span_totals *totals, const tbt_batch *batch);

/* Matches begins with ends. Their rows weigh nothing, so this adds the time between them to the
 * tally, which must have been given the same batches. */
TBT_MUST_CHECK tbt_status span_totals_finish(struct span_totals *totals, struct tally *tally);

#endif
