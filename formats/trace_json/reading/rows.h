/* Makes rows of events. */
#ifndef FORMATS_TRACE_JSON_READING_ROWS_H
#define FORMATS_TRACE_JSON_READING_ROWS_H

#include "formats/trace_json/reading/event.h"

enum row_kind {
    KIND_SPAN,
    KIND_INSTANT,
    KIND_COUNTER,
    KIND_ASYNC,
    KIND_FLOW,
    KIND_METADATA,
    KIND_COUNT,
};

/* Set `run` and `name`, and zero the rest. */
struct row_maker {
    uint32_t run;
    const char *name; /* of the input */
    uint64_t bias;
    bool only_counts;     /* so the rows need no names, labels or source bytes */
    struct buffer others; /* of the event that was parsed last */

    /* The rest is private. */
    uint64_t batches;
    uint32_t events[KIND_COUNT];
    uint32_t category_key;         /* string */
    uint32_t category;             /* string: the last */
    ARRAY(struct name_node) nodes; /* by string */
    struct buffer scratch;
};

void row_maker_release(struct row_maker *maker);

/* Call it for each new batch. */
static inline void row_maker_begin_batch(struct row_maker *maker)
{
    maker->batches++;
}

/* Failures mark the batch. */
void row_maker_add(struct row_maker *maker, const struct trace_event *event, tbt_batch *batch);

#endif
