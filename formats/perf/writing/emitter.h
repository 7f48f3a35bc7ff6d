/* Writes batches as the records of a planned perf.data. */
#ifndef FORMATS_PERF_WRITING_EMITTER_H
#define FORMATS_PERF_WRITING_EMITTER_H

#include "formats/perf/structure/notes.h"
#include "formats/perf/writing/binaries.h"
#include "formats/perf/writing/container.h"
#include "formats/perf/writing/needs.h"
#include "formats/perf/writing/placement.h"
#include "formats/perf/writing/restate.h"
#include "libtrace/io/output.h"

struct emitter {
    struct container *container;
    struct plan *plan;
    struct output *output;
    struct placement placement;
    struct restater restater;
    struct sample_encoder encoder;
    ARRAY(uint64_t) node_times;
    ARRAY(struct need) needs;
    uint64_t spread_samples;
    uint64_t previous_time; /* of the last sample that has one */
    uint64_t first_time;    /* of the first sample or context record that has one; 0 before that */
    uint32_t first_task;    /* and its tid, or its pid if it is a mapping */

    /* Where samples are parted from the records of their deferred user frames, they are written
     * with whole chains, and those records only for the samples that never got their frames. */
    bool joins_chains;
    struct map open_cookies;

    /* What the features have to say about the records. */
    struct time_range times;
    struct loss_notes losses;
    struct binary_watch binaries;
    struct buffer auxtrace_index; /* its entries */
};

void emitter_init(struct emitter *emitter, struct container *container);

/* Also takes a zeroed emitter. */
void emitter_release(struct emitter *emitter);

TBT_MUST_CHECK tbt_status emitter_write(struct emitter *emitter, const tbt_batch *batch);

#endif
