/* What a reader of a timeline gives each row: its event, and its name as a stack. */
#ifndef LIBTRACE_MODEL_TIMELINE_NAMES_H
#define LIBTRACE_MODEL_TIMELINE_NAMES_H

#include "libtrace/model/batch.h"

/* The events of a timeline. */
enum row_kind {
    KIND_SPAN,
    KIND_INSTANT,
    KIND_COUNTER,
    KIND_ASYNC,
    KIND_FLOW,
    KIND_METADATA,
    /* These have EVENT_TRACE: thinning keeps all their rows, or none. */
    KIND_SCHEDULING,
    KIND_KERNEL,
    KIND_LOG,
    KIND_STATISTICS,
    KIND_OTHER,
    KIND_COUNT,
};

/* Set `run`, and zero the rest. */
struct timeline_names {
    uint32_t run;
    uint64_t batches; /* to be raised for each new batch */
    uint32_t events[KIND_COUNT];
    ARRAY(struct name_node) nodes; /* by string */
};

void timeline_names_release(struct timeline_names *names);

enum row_kind kind_of_shape(enum row_shape shape);

/* The name of the kind's event. */
const char *kind_name(enum row_kind kind);

/* The kind of a row whose event has EVENT_TRACE in a timeline; else KIND_SPAN. */
enum row_kind row_carried_kind(const tbt_batch *batch, const struct sample *row);

/* Makes the event at its first use, and announces the run again. */
uint32_t timeline_make_event(struct timeline_names *names, enum row_kind kind, tbt_batch *batch);

static inline uint32_t timeline_event(struct timeline_names *names, enum row_kind kind,
                                      tbt_batch *batch)
{
    return names->events[kind] ? names->events[kind] : timeline_make_event(names, kind, batch);
}

/* The batch's node for a string; 0 for none. */
uint32_t timeline_node(struct timeline_names *names, uint32_t name, tbt_batch *batch);

#endif
