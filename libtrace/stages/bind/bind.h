/* The stage that gives each frame the mapping, and each sample the thread name, of its own moment.
 *
 * Context can come later in a stream than the samples that need it, so the stage holds a batch back
 * until a watermark has passed its samples. The order of items is kept. From here on a batch
 * stands alone: no later stage or writer has to follow the context records. */
#ifndef LIBTRACE_STAGES_BIND_BIND_H
#define LIBTRACE_STAGES_BIND_BIND_H

#include "libtrace/pipeline/reader.h"
#include "libtrace/stages/bind/process_table.h"

TBT_MUST_CHECK tbt_status stage_bind(tbt_reader **reader);

/* A recorder that rotates its files does not repeat the mappings and thread names in each. So the
 * stage for one input leaves its process table here, for the next input of the same run. A zeroed
 * bequest holds nothing. */
struct bequest {
    struct process_table table;
    uint64_t run_id;
    struct time_range samples;
    bool is_set;
};

/* Like stage_bind, but starts from the bequest if this input goes on with its run. At the end of
 * the input, it stores its own table there. */
TBT_MUST_CHECK tbt_status stage_bind_next_input(tbt_reader **reader, struct bequest *bequest);
void bequest_release(struct bequest *bequest);

#endif
