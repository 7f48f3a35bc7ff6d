/* The stage that puts a stream in time order. */
#ifndef LIBTRACE_STAGES_ORDER_H
#define LIBTRACE_STAGES_ORDER_H

#include "libtrace/pipeline/reader.h"

tbt_status stage_order(tbt_reader **reader);

#endif
