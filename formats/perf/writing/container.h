/* Writes what stands around a perf.data's records: the header, the attrs and the features. */
#ifndef FORMATS_PERF_WRITING_CONTAINER_H
#define FORMATS_PERF_WRITING_CONTAINER_H

#include "formats/perf/writing/plan.h"
#include "libtrace/io/output.h"

struct container {
    struct plan *plan;
    struct output *output;
    uint64_t attrs_offset;
    uint64_t data_offset;
};

/* Until container_end, a file looks like one whose recorder was killed, and can be salvaged. */
TBT_MUST_CHECK tbt_status container_begin(struct container *container);

/* Gives the output one of tbtool's own features (notes.h), after container_begin. It releases
 * `content`, and does nothing if that is empty. */
void container_note(struct container *container, unsigned feature, struct buffer *content);

/* Writes the plan's features as they are by now. */
TBT_MUST_CHECK tbt_status container_end(struct container *container);

#endif
