/* The options that a session was given. Nothing changes them once reading has begun. */
#ifndef LIBTRACE_SESSION_SETTINGS_H
#define LIBTRACE_SESSION_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include "libtrace/base/array.h"
#include "libtrace/base/wall_time.h"

/* A value that reads as a number matches both that text and that number. */
struct wanted_label {
    uint32_t key;  /* string */
    uint32_t text; /* string */
    int64_t number;
    bool is_number;
};

/* An empty list selects everything. */
struct selection {
    uint64_t start;
    uint64_t end;  /* ABSENT: to the end */
    uint64_t last; /* 0: all */
    struct wall_time since;
    struct wall_time until;
    uint64_t least_duration; /* of a span */
    ARRAY(uint32_t) events;  /* strings */
    ARRAY(uint32_t) pids;
    ARRAY(uint32_t) tids;
    ARRAY(uint32_t) cpus;
    ARRAY(struct wanted_label) labels;
    ARRAY(uint32_t) task_names; /* strings */
    /* Extended regular expressions. Those given one by one are joined as alternatives. */
    const char *focus;
    const char *ignore;
};

/* One field for each tbt_option. Unset text is NULL. */
struct settings {
    bool salvage;
    bool no_symbols;
    bool unwind;
    bool inlined_calls;
    bool overwrite;
    bool compat;
    bool appends;
    unsigned threads; /* at least 1 */
    uint64_t seed;
    uint64_t keep_size; /* 0: no limit */
    uint64_t keep_time;
    const char *from;
    const char *like;
    const char *metadata;
    const char *symfs;
    const char *kallsyms;
    const char *codec;
    const char *values;
    const char *columns;
    const char *title;
    struct selection selection;
};

#endif
