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

/* What an input leaves to the next, which may go on with the same run: a recorder that rotates its
 * files does not repeat the context in each. Zeroed, it holds nothing. */
struct bequest {
    struct process_table table;
    uint64_t run_id;
    struct time_range samples;
    bool is_set;
};

/* The same stage, which takes the bequest where it fits, and leaves its own there at the end. */
TBT_MUST_CHECK tbt_status stage_bind_next_input(tbt_reader **reader, struct bequest *bequest);
void bequest_release(struct bequest *bequest);

#endif
