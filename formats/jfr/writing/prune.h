/* Finds the constants that events lead to, and gives each of those a memo. */
#ifndef FORMATS_JFR_WRITING_PRUNE_H
#define FORMATS_JFR_WRITING_PRUNE_H

#include "formats/jfr/structure/pools.h"

struct jfr_pruner {
    const struct jfr_schema *schema;
    struct jfr_pools *pools;
    /* Whether a method, class or symbol that is missing gets a stand-in named [unknown]. The JDK's
     * tools throw on a frame without them. */
    bool supplies_names;
    struct strings stand_ins; /* their values */
    ARRAY(size_t) waiting;    /* constants whose own keys have yet to be followed */
};

/* The pools must not be used afterwards. */
void jfr_pruner_release(struct jfr_pruner *pruner);

void jfr_pruner_follow(struct jfr_pruner *pruner, const struct jfr_type *type, struct cursor value);

#endif
