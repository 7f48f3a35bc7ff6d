/* What the format does with libsqlite3. A build without that has absent.c instead. */
#ifndef FORMATS_VTUNE_DATABASE_ENTRY_H
#define FORMATS_VTUNE_DATABASE_ENTRY_H

#include "libtrace/io/input.h"
#include "libtrace/pipeline/reader.h"

/* Reads the samples of a dicer.db, and of the record files beside it. */
TBT_MUST_CHECK tbt_status dicer_open_samples(struct input *input, bool takes_over,
                                             tbt_reader **reader);

/* Adds the stage that takes names and stacks from the dicer.db at `path`. */
TBT_MUST_CHECK tbt_status dicer_stage_names(const char *path, tbt_reader **reader);

#endif
