/* Reads several inputs as one stream in time order. */
#ifndef LIBTRACE_STAGES_ORDER_MERGE_H
#define LIBTRACE_STAGES_ORDER_MERGE_H

#include "libtrace/stages/order/input_opener.h"

TBT_MUST_CHECK tbt_status merge_open(tbt_session *session, const char *const *paths, size_t count,
                                     input_opener *open, tbt_reader **reader);

#endif
