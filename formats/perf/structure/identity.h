/* What tbtool knows of a run and perf.data has no place for: its id and how it was thinned.
 *
 * A recording's id follows from its events' ids and its first sample. Where that no longer holds,
 * as in a part or after thinning, the file gets FEATURE_TBTOOL (see notes.h): the u64 run id,
 * and for each event its u64 period and u64 frequency as recorded, and its factor as an IEEE
 * double. */
#ifndef FORMATS_PERF_STRUCTURE_IDENTITY_H
#define FORMATS_PERF_STRUCTURE_IDENTITY_H

#include "formats/perf/structure/layout.h"
#include "libtrace/model/batch.h"

/* `first` is NULL while there is no sample. */
uint64_t identity_derive(const struct perf_layout *layout, const tbt_batch *batch,
                         const struct sample *first);

void identity_encode(const struct perf_layout *layout, const struct catalog *catalog,
                     uint64_t run_id, struct buffer *out);

/* Sets the run's id and its events' periods and factors; false if the feature does not fit. */
bool identity_apply(struct bytes feature, struct catalog *catalog, uint32_t run_number);

#endif
