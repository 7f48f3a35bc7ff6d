/* Makes rows of events. */
#ifndef FORMATS_TRACE_JSON_READING_ROWS_H
#define FORMATS_TRACE_JSON_READING_ROWS_H

#include "formats/trace_json/reading/event.h"
#include "libtrace/model/timeline_names.h"

/* Set `names.run` and `name`, and zero the rest. */
struct row_maker {
    struct timeline_names names;
    const char *name; /* of the input */
    uint64_t bias;
    bool only_counts;     /* so the rows need no names, labels or source bytes */
    struct buffer others; /* of the event that was parsed last */

    /* The rest is private. */
    uint32_t category_key; /* string */
    uint32_t category;     /* string: the last */
    struct buffer scratch;
};

void row_maker_release(struct row_maker *maker);

/* Call it for each new batch. */
static inline void row_maker_begin_batch(struct row_maker *maker)
{
    maker->names.batches++;
}

/* Failures mark the batch. */
void row_maker_add(struct row_maker *maker, const struct trace_event *event, tbt_batch *batch);

#endif
