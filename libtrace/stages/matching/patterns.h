/* Finds which stacks of a batch have a function that the session focuses on or ignores. */
#ifndef LIBTRACE_STAGES_MATCHING_PATTERNS_H
#define LIBTRACE_STAGES_MATCHING_PATTERNS_H

#include <regex.h>

#include "libtrace/model/batch.h"

enum pattern_kind {
    PATTERN_FOCUS,
    PATTERN_IGNORE,
    PATTERN_COUNT,
};

/* A set of hits has a bit for each kind of pattern that has matched. */
enum {
    HIT_FOCUS = 1 << PATTERN_FOCUS,
    HIT_IGNORE = 1 << PATTERN_IGNORE,
};

struct patterns {
    unsigned given;         /* as a set of hits */
    ARRAY(uint8_t) of_node; /* the hits of each stack of the last batch */

    /* The rest is private. */
    regex_t compiled[PATTERN_COUNT];
    ARRAY(uint8_t) of_name; /* by string */
    ARRAY(uint8_t) of_frame;
    struct buffer label;
};

/* It takes a zeroed struct. Both are false when out of memory. */
bool patterns_init(struct patterns *patterns, const struct selection *selection);
bool patterns_judge(struct patterns *patterns, const tbt_batch *batch);

void patterns_release(struct patterns *patterns);

static inline bool patterns_keep(const struct patterns *patterns, unsigned hits)
{
    return hits == (patterns->given & HIT_FOCUS);
}

#endif
