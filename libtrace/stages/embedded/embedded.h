/* The stage that adds the samples which a JSON trace holds inside its events and tables, as events
 * of their own; decoder.h lists the kinds. Its input passes unchanged but for watermarks, and the
 * samples follow at the end, since what they refer to may stand anywhere in the file. */
#ifndef LIBTRACE_STAGES_EMBEDDED_EMBEDDED_H
#define LIBTRACE_STAGES_EMBEDDED_EMBEDDED_H

#include "libtrace/pipeline/reader.h"

TBT_MUST_CHECK tbt_status stage_embedded_samples(tbt_reader **reader);

#endif
