/* The stage that gives each frame the mapping, and each sample the thread name, of its own moment.
 *
 * Context can come later in a stream than the samples that need it, so the stage holds a batch back
 * until a watermark has passed its samples. The order of items is kept. From here on a batch
 * stands alone: no later stage or writer has to follow the context records. */
#ifndef LIBTRACE_STAGES_BIND_BIND_H
#define LIBTRACE_STAGES_BIND_BIND_H

#include "libtrace/pipeline/reader.h"

tbt_status stage_bind(tbt_reader **reader);

#endif
