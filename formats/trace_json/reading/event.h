/* One element of the event array, taken apart. */
#ifndef FORMATS_TRACE_JSON_READING_EVENT_H
#define FORMATS_TRACE_JSON_READING_EVENT_H

#include "formats/trace_json/structure/members.h"

/* The members that the reader looks at. The first five are in the order of enum trace_member. */
enum event_key {
    KEY_PID,
    KEY_TID,
    KEY_TIME,
    KEY_DURATION,
    KEY_NAME,
    KEY_PHASE,
    KEY_CATEGORY,
    KEY_ARGUMENTS,
    KEY_OWN,
    KEY_OTHER,
    KEY_LIST, /* any other whose value is an array */
};

struct trace_event {
    uint8_t phase;    /* 0 if the element is no event */
    unsigned keys;    /* a bit for each that it has; the values of the others are not set */
    bool has_twice;   /* a key, as where damage has joined two events */
    bool has_escapes; /* in the name or category */
    bool has_spaced_arguments;
    struct bytes values[KEY_OTHER];
    struct bytes text;
};

/* Takes an object from `json`. Its other members go to `others`, as trace_source.h has them. */
void event_parse(struct json *json, struct trace_event *event, struct buffer *others);

/* Empty if the event lacks it. */
static inline struct bytes event_value(const struct trace_event *event, enum event_key key)
{
    return event->keys & 1U << key ? event->values[key] : bytes_of(NULL, 0);
}

/* Appends one of those members to the others. */
void event_keep_member(const struct trace_event *event, enum event_key key, struct buffer *others);

#endif
