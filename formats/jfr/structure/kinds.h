/* The types of events that are samples, and what their fields mean. */
#ifndef FORMATS_JFR_STRUCTURE_KINDS_H
#define FORMATS_JFR_STRUCTURE_KINDS_H

#include <stdbool.h>

/* The keys of a sample's labels. */
#define JFR_STATE_LABEL "state"
#define JFR_CLASS_LABEL "class"

/* A field or a unit that it lacks is "". */
struct jfr_sample_kind {
    const char *name;
    const char *weight; /* field */
    const char *unit;
    const char *class_field;
    bool has_state; /* and calls its thread sampledThread */
};

enum {
    JFR_SAMPLE_KINDS = 9
};

extern const struct jfr_sample_kind jfr_sample_kinds[JFR_SAMPLE_KINDS];

#endif
