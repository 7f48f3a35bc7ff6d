/* The stage that follows every format's reader. It counts what is read into the session's summary,
 * and ends the job at the first damage unless the session is salvaging. */
#ifndef LIBTRACE_STAGES_AUDIT_H
#define LIBTRACE_STAGES_AUDIT_H

#include "libtrace/io/input.h"
#include "libtrace/pipeline/reader.h"

/* The files under a reader. */
struct input_set {
    ARRAY(struct input *) of;
};

void input_set_release(struct input_set *inputs);

/* Takes over the inputs that the reader borrows, and leaves the set empty, unless it fails. */
TBT_MUST_CHECK tbt_status stage_audit(tbt_reader **reader, struct input_set *inputs);

/* Fails where damage left no sample, since an output would then only look like a rescue. */
TBT_MUST_CHECK tbt_status audit_require_survivors(const tbt_reader *reader);

#endif
