/* The stage that gives frames their functions. */
#ifndef LIBTRACE_SYMBOLS_NAME_H
#define LIBTRACE_SYMBOLS_NAME_H

#include "libtrace/pipeline/reader.h"

tbt_status stage_name(tbt_reader **reader);

#endif
