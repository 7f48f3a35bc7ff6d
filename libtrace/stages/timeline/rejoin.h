/* Undoes the cuts between parts of a timeline that are merged: pieces of a span that meet become
 * one, and what was restated goes where the part before it is there too. The names and keys that
 * every part repeats stay once. The parts may come in any order. Memory grows with what is open at
 * the cuts whose other side has not come yet. */
#ifndef LIBTRACE_STAGES_TIMELINE_REJOIN_H
#define LIBTRACE_STAGES_TIMELINE_REJOIN_H

#include "libtrace/model/copier.h"

/* A zeroed one has seen nothing. */
struct rejoiner {
    tbt_batch *pieces; /* the rows that were cut; NULL until there is one */
    struct map latest; /* in the present input, by chain: when its last counter or state was set */
    struct map held;   /* by chain and that time: those that an input holds as they were recorded */
    struct map repeats; /* in the present input, by content: how often a name or key has come */
    struct map passed;  /* likewise, the most that any input has had */
    size_t unjoined;    /* pieces, after they were last joined */
    struct copier copier;
};

void rejoiner_release(struct rejoiner *rejoiner);

/* Takes the rows that were cut, and what is repeated, out of the batch. Failures mark it. */
void rejoiner_take(struct rejoiner *rejoiner, tbt_batch *batch);

/* Adds rows that are whole again to `out`, or leaves that for later. After the last input it adds
 * all that is left, and `unjoined` says how many rows are still cut. Failures mark `out`. */
void rejoiner_end_input(struct rejoiner *rejoiner, bool is_last, tbt_batch *out);

#endif
