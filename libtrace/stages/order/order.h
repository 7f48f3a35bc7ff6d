/* The stage that puts a stream in time order: stages/order/sorter.h says exactly which.
 *
 * It releases items as watermarks pass them, and sorts through a temporary file where there are
 * none. A watermark speaks for its own run, so a run that is announced late, as the second one of
 * `cat a.tb b.tb` is, may start earlier than what has gone out. */
#ifndef LIBTRACE_STAGES_ORDER_ORDER_H
#define LIBTRACE_STAGES_ORDER_ORDER_H

#include "libtrace/pipeline/reader.h"

TBT_MUST_CHECK tbt_status stage_order(tbt_reader **reader);

/* The same, but a BATCH_FLUSH releases all that is held, so what follows a stall may be late. */
TBT_MUST_CHECK tbt_status stage_order_promptly(tbt_reader **reader);

#endif
