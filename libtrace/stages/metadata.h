/* The stage that completes a run's description from another file. */
#ifndef LIBTRACE_STAGES_METADATA_H
#define LIBTRACE_STAGES_METADATA_H

#include "libtrace/pipeline/reader.h"

/* Reads `metadata` to its end; the caller still frees it. Samples that had no Sample After Value
 * are weighed by the one that it gives. */
TBT_MUST_CHECK tbt_status stage_metadata(tbt_reader **reader, tbt_reader *metadata);

/* Gives `run` the properties that it lacks and `donor` has. A format's own go along only with
 * `whole`, since they may describe the donor's samples. */
void metadata_fill_properties(struct catalog *catalog, uint32_t run, uint32_t donor, bool whole);

/* Adds the donor's events that `run` lacks. Only for a run without samples. */
void metadata_take_events(struct catalog *catalog, uint32_t run, uint32_t donor);

/* Gives an event the Sample After Value that it lacks, where the events of `donor` leave no doubt,
 * and says whether it did. A guessed name gives way to that of the donor's only event. */
bool metadata_fill_event(struct catalog *catalog, uint32_t event, uint32_t donor);

#endif
