/* Cuts a batch into smaller ones by event, for a report that would else go through the whole batch
 * for each of very many events. */
#ifndef LIBTRACE_REPORTS_SLICES_H
#define LIBTRACE_REPORTS_SLICES_H

#include "libtrace/model/batch.h"

typedef tbt_status slice_consumer(void *context, tbt_batch *slice);

/* Hands `consume` the batch itself if its rows have few event names, or further values. Otherwise
 * it hands over the rows of each name in turn, without the records. */
TBT_MUST_CHECK tbt_status slices_by_event(tbt_batch *batch, slice_consumer *consume, void *context);

#endif
