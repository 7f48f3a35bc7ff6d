/* Undoes the cuts between parts of a timeline that are merged: pieces of a span that meet become
 * one, and what was restated goes where the part before it is there too. The parts may come in any
 * order. Memory grows with the number of rows that were cut. */
#ifndef LIBTRACE_STAGES_TIMELINE_REJOIN_H
#define LIBTRACE_STAGES_TIMELINE_REJOIN_H

#include "libtrace/model/copier.h"

/* A zeroed one has seen nothing. */
struct rejoiner {
    tbt_batch *pieces; /* the rows that were cut; NULL until there is one */
    struct map latest; /* in the present input, by chain: when its last counter or state was set */
    struct map held;   /* by chain and that time: those that an input holds as they were recorded */
    struct copier copier;
};

void rejoiner_release(struct rejoiner *rejoiner);

/* Takes the rows that were cut out of the batch. Failures mark it. */
void rejoiner_take(struct rejoiner *rejoiner, tbt_batch *batch);

/* False when out of memory. */
bool rejoiner_end_input(struct rejoiner *rejoiner);

/* Hands over what is left of those rows; NULL if there were none. Failures mark the batch. */
tbt_batch *rejoiner_finish(struct rejoiner *rejoiner);

#endif
