/* A row of a timeline has only its name as its stack. This adds the hits of the spans around it. */
#ifndef LIBTRACE_STAGES_MATCHING_ENCLOSURE_H
#define LIBTRACE_STAGES_MATCHING_ENCLOSURE_H

#include "libtrace/stages/matching/patterns.h"

/* A zeroed one is ready. */
struct enclosure {
    ARRAY(struct enclosing_thread) threads;
    struct map thread_numbers; /* from 1 */
    struct map tracks; /* by chain: the hits of its open async spans, the innermost lowest */
};

/* Give it all rows that are no samples, in time order, after patterns_judge. Running out of memory
 * marks the batch. */
unsigned enclosure_hits(struct enclosure *enclosure, const struct patterns *patterns,
                        tbt_batch *batch, const struct sample *row);

void enclosure_release(struct enclosure *enclosure);

#endif
