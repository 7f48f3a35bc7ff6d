/* The events in which V8 writes a CPU profile into a JSON trace.
 *
 * A Profile event gives the start time. Each ProfileChunk with its pid and id adds nodes of the
 * call tree, and samples as a node's id and the time since the sample before. A node is sent only
 * once, so a chunk means nothing without all those before it. */
#ifndef LIBTRACE_STAGES_V8_EVENT_H
#define LIBTRACE_STAGES_V8_EVENT_H

#include "libtrace/model/batch.h"

enum v8_kind {
    V8_NONE,
    V8_PROFILE,
    V8_CHUNK,
};

enum v8_kind v8_kind_of(const tbt_batch *batch, const struct sample *row);

/* A hash that is equal for the rows of one profile. */
uint64_t v8_profile_of(const tbt_batch *batch, const struct sample *row);

/* The object `args.data`. It points into the batch. */
struct bytes v8_data_of(const tbt_batch *batch, const struct sample *row);

/* Reads microseconds as nanoseconds, in two's complement. False if it is no number. */
bool v8_read_time(struct bytes number, uint64_t *time);

#endif
