/* Stages that only a timeline needs. What a stream is shows only when it is read, so they are put
 * in place at the first batch of a timeline, and a run of samples never passes through them. It
 * works the other way round too. */
#ifndef LIBTRACE_STAGES_TIMELINE_DETOUR_H
#define LIBTRACE_STAGES_TIMELINE_DETOUR_H

#include "libtrace/pipeline/reader.h"

typedef tbt_status detour_builder(tbt_reader **reader);

/* `build` adds the stages. `traits` are those that the stream has after them. */
TBT_MUST_CHECK tbt_status stage_detour(tbt_reader **reader, detour_builder *build, unsigned traits);

/* Likewise for stages that only samples need. A timeline then keeps its order. */
TBT_MUST_CHECK tbt_status stage_detour_for_samples(tbt_reader **reader, detour_builder *build,
                                                   unsigned traits);

/* The same, once a run shows that came from Perfetto; or one that did not. */
TBT_MUST_CHECK tbt_status stage_detour_by_origin(tbt_reader **reader, bool is_perfetto,
                                                 detour_builder *build, unsigned traits);

#endif
