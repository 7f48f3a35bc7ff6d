/* The stage that turns recorded stack memory into call chains. */
#ifndef LIBTRACE_SYMBOLS_UNWIND_H
#define LIBTRACE_SYMBOLS_UNWIND_H

#include "libtrace/pipeline/reader.h"

tbt_status stage_unwind(tbt_reader **reader);

#endif
