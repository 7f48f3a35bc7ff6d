/* The headers and the numbers of pprof's text forms, which are scaled as pprof scales them. */
#ifndef FORMATS_PPROF_TEXT_VALUES_H
#define FORMATS_PPROF_TEXT_VALUES_H

#include "libtrace/base/bytes.h"

enum {
    MOST_TEXT_VALUES = 4
};

enum text_profile_kind {
    TEXT_PROFILE_NONE,
    TEXT_PROFILE_COUNT,      /* "goroutine profile: total 9" */
    TEXT_PROFILE_HEAP,       /* "heap profile: 5: 9216 [12: 20480] @ heap/1048576" */
    TEXT_PROFILE_CONTENTION, /* "--- mutex:" */
};

struct text_profile {
    enum text_profile_kind kind;
    struct bytes name;     /* of what a count profile counts; it points into the header */
    uint64_t stated_total; /* what the samples' `listed` should add up to; 0 if unknown */
    bool has_allocations;  /* a heap profile also tells of what has been freed */
    uint64_t period;       /* mean bytes, or contentions, from one sample to the next */
    uint64_t cycles_per_second;
    uint64_t duration; /* nanoseconds */
};

struct text_value_type {
    const char *name; /* NULL for the profile's own */
    const char *unit; /* "" for a count */
};

/* In pprof's order, in which the last is the default. */
struct text_values {
    uint64_t of[MOST_TEXT_VALUES];
    size_t count;
    uint64_t listed;      /* the count, or a heap's objects, before scaling */
    uint64_t object_size; /* in a heap profile */
};

/* The kind is TEXT_PROFILE_NONE unless the line is a header. */
struct text_profile text_profile_of_header(struct bytes line);

/* Takes a line such as "sampling period=5". False if it is no setting of this profile. */
bool text_profile_take_setting(struct text_profile *profile, struct bytes line);

/* Gives the number of types. */
size_t text_profile_types(const struct text_profile *profile, const struct text_value_type **types);

/* `text` is what a sample's line has before its "@". False if it is malformed or too large. */
bool text_profile_values(const struct text_profile *profile, struct bytes text,
                         struct text_values *values);

#endif
