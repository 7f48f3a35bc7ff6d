/* The reader's state, and what its parts share. Each step takes a little of the input and says
 * where the reader then stands, so that a batch can end between any two. */
#ifndef FORMATS_TRACE_JSON_READING_STATE_H
#define FORMATS_TRACE_JSON_READING_STATE_H

#include "formats/trace_json/reading/rows.h"
#include "libtrace/io/input.h"
#include "libtrace/model/loss.h"
#include "libtrace/pipeline/reader.h"

enum {
    LOOKAHEAD_SIZE = MIB /* for a repair, and the size of the pieces of a large value */
};

enum trace_place {
    PLACE_OUTSIDE, /* before or after a document */
    PLACE_KEYS,    /* in the object at the top */
    PLACE_VALUE,   /* in a large value of that object */
    PLACE_EVENTS,
    PLACE_LOST, /* in damage */
    PLACE_END,
};

enum separator {
    NEEDS_NO_COMMA, /* the list has just begun */
    NEEDS_COMMA,
    HAD_COMMA,
};

/* The stretch that is being skipped. */
struct trace_gap {
    uint64_t offset;
    uint64_t phases;        /* keys "ph" that were seen in it */
    uint64_t zeros;         /* bytes */
    uint64_t clutter;       /* bytes that are neither zero nor white space */
    const char *cause;      /* if it is known */
    enum trace_place place; /* where it began */
    bool is_short;          /* it began with something that the input's end cut off */
};

struct trace_reader {
    tbt_reader base;
    struct input *input;
    struct input *decoded; /* owned: the UTF-8 of an input in UTF-16 */
    tbt_batch *batch;
    struct row_maker maker;
    enum trace_place place;
    enum separator separator;
    uint64_t documents; /* that have begun */
    bool is_bare;       /* the events have no object around them */
    bool is_unlisted;   /* nor an array */
    bool is_in_array;   /* whole traces stand in one, as after jq -s */
    bool has_event_list;
    bool lacks_start;
    uint64_t origin; /* of the times, in nanoseconds since 1970; 0 if unknown */

    uint64_t events;
    uint64_t event_bytes;
    uint16_t usual_keys[UINT8_MAX + 1]; /* by phase: those of the last sound event */
    struct trace_gap gap;
    uint64_t searched; /* bytes that were parsed in vain in all gaps */

    struct buffer key; /* of the large value */
    struct trace_piece piece;
    struct buffer scratch;
};

/* Skips white space, and gives the next byte; -1 at the end. */
static inline int trace_peek(struct trace_reader *trace)
{
    for (struct bytes text; (text = input_peek(trace->input, 1)).length;
         input_take(trace->input, 1)) {
        if (!json_is_space(text.data[0]))
            return text.data[0];
    }
    return -1;
}

/* Whether a scan that ended with this fault should be tried again, on the more that is now
 * buffered. */
static inline bool trace_read_more(struct trace_reader *trace, enum json_fault fault, size_t limit)
{
    size_t length = input_buffered(trace->input).length;
    if (fault != JSON_SHORT || length >= limit)
        return false;
    /* A live pipe may have no more than the rest of a small event. */
    size_t wanted = length < 4 * KIB ? length + 1 : MIN(2 * length, limit);
    return input_peek(trace->input, wanted).length > length;
}

static inline void trace_enter(struct trace_reader *trace, enum trace_place place,
                               enum separator separator)
{
    trace->place = place;
    trace->separator = separator;
}

/* Parses the object that the input goes on with, and takes nothing. */
static inline struct json trace_scan_event(struct trace_reader *trace, struct trace_event *event,
                                           size_t limit)
{
    struct json json;
    do {
        json = json_over(input_buffered(trace->input));
        event_parse(&json, event, &trace->maker.others);
    } while (json.fault && trace_read_more(trace, json.fault, limit));
    return json;
}

#endif
