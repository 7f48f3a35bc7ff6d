/* The stage that puts a stream in time order. sorter.h says how ties and items without a time go.
 *
 * A watermark promises that nothing earlier will follow in its run, so the stage passes items on
 * once a watermark is past them. Without watermarks it sorts through a temporary file. A run that
 * is announced late, as the second one of `cat a.tb b.tb` is, made no such promise, and may start
 * earlier than what has gone out already. */
#ifndef LIBTRACE_STAGES_ORDER_ORDER_H
#define LIBTRACE_STAGES_ORDER_ORDER_H

#include "libtrace/pipeline/reader.h"

TBT_MUST_CHECK tbt_status stage_order(tbt_reader **reader);

/* Like stage_order, for live input: a BATCH_FLUSH, which marks a pause in the input, passes on all
 * that is held. Items that arrive after the pause may therefore be out of order. A timeline is
 * always sorted as a whole. */
TBT_MUST_CHECK tbt_status stage_order_promptly(tbt_reader **reader);

#endif
