/* The stage that completes a run's description from another file. */
#ifndef LIBTRACE_STAGES_METADATA_H
#define LIBTRACE_STAGES_METADATA_H

#include "libtrace/pipeline/reader.h"

/* Reads `metadata` to its end; the caller still frees it. */
tbt_status stage_metadata(tbt_reader **reader, tbt_reader *metadata);

#endif
