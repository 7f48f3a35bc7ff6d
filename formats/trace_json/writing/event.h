/* Writes a row as an event. */
#ifndef FORMATS_TRACE_JSON_WRITING_EVENT_H
#define FORMATS_TRACE_JSON_WRITING_EVENT_H

#include "formats/trace_json/structure/members.h"

/* Zeroed is ready. */
struct event_printer {
    bool has_left_out;          /* something of an event from Perfetto */
    uint64_t bias;              /* of the row's run; the caller sets it */
    struct strings escaped;     /* since the same few names fill millions of events */
    ARRAY(uint32_t) escaped_of; /* by string in the catalog */
    struct buffer scratch;
    struct buffer members;
};

void event_printer_release(struct event_printer *printer);

/* Appends one object. Failures mark `out`. */
void event_printer_put(struct event_printer *printer, const tbt_batch *batch,
                       const struct sample *row, struct buffer *out);

#endif
