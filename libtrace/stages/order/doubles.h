/* Warns of inputs whose samples would count twice in a merge: a copy of an earlier input, or one
 * that shares samples with it, as a thinned copy or a window does. */
#ifndef LIBTRACE_STAGES_ORDER_DOUBLES_H
#define LIBTRACE_STAGES_ORDER_DOUBLES_H

#include "libtrace/base/map.h"
#include "libtrace/model/batch.h"

/* A zeroed one has seen no input. Inputs are known by their names, as strings. */
struct doubles {
    struct map digests;   /* of whole inputs */
    struct map witnesses; /* the hashes of single samples that start with `zeros` zero bits */
    unsigned zeros;
    struct map origins; /* of the inputs' clocks */

    struct doubled_input {
        uint32_t name;
        uint32_t other; /* with which it shares samples */
        uint64_t digest;
        struct time_range shared;
    } input;
};

void doubles_release(struct doubles *doubles);

void doubles_begin_input(struct doubles *doubles, uint32_t name);

/* Lack of memory is marked in the batch. */
void doubles_add(struct doubles *doubles, tbt_batch *batch);

/* Equal timelines are no copies if their clocks have different origins. */
TBT_MUST_CHECK tbt_status doubles_end_input(struct doubles *doubles, tbt_session *session,
                                            uint64_t origin);

#endif
