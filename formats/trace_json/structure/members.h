/* What the members of a trace event mean, for the reader and the writer alike. */
#ifndef FORMATS_TRACE_JSON_STRUCTURE_MEMBERS_H
#define FORMATS_TRACE_JSON_STRUCTURE_MEMBERS_H

#include "libtrace/base/json.h"
#include "libtrace/model/trace_source.h"

#define EVENTS_KEY "traceEvents"
#define OWN_KEY "tbtool" /* of what tbtool adds to a part, and to an event that it has changed */
#define LOSSES_KEY "tbtoolLosses"       /* model/loss_notes.h, in hexadecimal */
#define PROPERTY_BARE "trace-json.bare" /* the file was an array, and no object */

enum {
    TIME_DECIMALS = 3, /* times are in microseconds */
    NS_PER_US = 1000,
};

/* A member's value as a column holds it. */
struct column_value {
    uint64_t number; /* ABSENT if the member is absent, or makes no sense */
    bool is_exact;   /* the number gives an equal value again */
};

/* In nanoseconds. A time that is still negative with the bias is 0. */
struct column_value member_as_time(struct bytes value, uint64_t bias);

/* A pid or tid. One that is no number below 2^32 - 1 is hashed to one from 2^31. */
struct column_value member_as_task(struct bytes value);

/* The `id` of a chain, which may be a number or any text. */
uint64_t member_as_id(struct bytes value);

/* The key of OWN_KEY in a span on a further track, for the tid of its thread. */
#define OWNER_KEY "tid"

/* The keys of OWN_KEY in an event that only say that it has a mark. */
struct mark_key {
    enum row_mark mark;
    const char *key;
};

extern const struct mark_key mark_keys[4];

#endif
