/* Makes a run that is fit to share. Its batches, runs, events, modules and symbols are all new, and
 * are filled only with what is listed as allowed: a column or format that is added later is left
 * out until it is listed here. The stream must be bound, unwound and named. */
#ifndef LIBTRACE_STAGES_REDACT_REDACT_H
#define LIBTRACE_STAGES_REDACT_REDACT_H

#include "libtrace/pipeline/format.h"

struct redaction {
    bool hides_names;
    const char *key_path; /* may be NULL */
    const char *const *patterns;
    size_t pattern_count;
    const tbt_format *perfetto; /* which can give the arguments of its rows */
};

TBT_MUST_CHECK tbt_status stage_redact(tbt_reader **reader, const struct redaction *redaction);

#endif
