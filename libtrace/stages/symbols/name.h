/* The stage that gives frames their functions.
 *
 * It looks at batches marked BATCH_UNNAMED, and at all of them where the session says where to
 * look. A frame that has a function keeps it. With TBT_OPTION_NO_SYMBOLS the stage only binds. */
#ifndef LIBTRACE_STAGES_SYMBOLS_NAME_H
#define LIBTRACE_STAGES_SYMBOLS_NAME_H

#include "libtrace/pipeline/reader.h"

TBT_MUST_CHECK tbt_status stage_name(tbt_reader **reader);

#endif
