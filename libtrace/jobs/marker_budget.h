/* Which of a Firefox profile's markers stay when not all can. Each name gets the same room, so rare
 * markers all stay, and only the frequent ones are thinned. A zeroed budget keeps them all. */
#ifndef LIBTRACE_JOBS_MARKER_BUDGET_H
#define LIBTRACE_JOBS_MARKER_BUDGET_H

#include "libtrace/base/map.h"
#include "libtrace/model/batch.h"

struct marker_budget {
    struct map bulks; /* bytes, by the hash of a name */
    uint64_t bulk;    /* of all */
    uint64_t room;    /* for each name */
    bool is_limited;
};

/* Counts the batch's markers. False when out of memory. */
bool marker_budget_note(struct marker_budget *budget, const tbt_batch *batch);

/* Allows about this share of the bytes that were counted. */
void marker_budget_allow(struct marker_budget *budget, double share);

/* Takes the markers out that do not stay. */
void marker_budget_apply(const struct marker_budget *budget, tbt_batch *batch);

#endif
