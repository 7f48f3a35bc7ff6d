/* What every part of a timeline inherits from the whole: the states without a time, such as names,
 * and a trace's top-level keys. A stream in time order has these first.
 *
 * They must leave room for the events. So where there are too many names, a part gets only those of
 * its own threads. A bulky key is not repeated, but a part still gets the stack frames that it
 * uses. What no part inherits is left over, and has to be written once, so that merge can restore
 * it. */
#ifndef LIBTRACE_STAGES_SPLIT_HERITAGE_H
#define LIBTRACE_STAGES_SPLIT_HERITAGE_H

#include "libtrace/io/spool.h"
#include "libtrace/model/copier.h"
#include "libtrace/stages/split/frame_table.h"
#include "libtrace/stages/timeline/fragments.h"
#include "libtrace/stages/timeline/timed_pieces.h"

struct heritage {
    tbt_session *session;
    const char *name; /* of the input */
    uint64_t room;    /* about how much JSON a part holds; 0 if there is no limit */
    enum state_reach reach;
    bool is_settled;
    tbt_batch *states; /* NULL if there are none, like the next */
    tbt_batch *pieces; /* of the keys that are repeated */
    struct frame_table frames;
    struct thread_owners owners; /* which the caller keeps up to date */

    /* The rest is private. */
    struct copier copier;
    struct map runs;
    struct map
        key_sizes; /* by run and string; the value is 0 for a key that is repeated, once settled */
    struct spool spool; /* the pieces of all keys, in a batch each */
    size_t spooled;
    ARRAY(size_t) leftovers; /* in the spool */
    size_t leftovers_given;
    tbt_batch *leftover; /* the one that is being given */
    struct fragmenter fragmenter;
};

void heritage_init(struct heritage *heritage, tbt_session *session, const char *name, uint64_t room,
                   enum state_reach reach);
void heritage_release(struct heritage *heritage);

/* Whether the item is one to inherit; and a call that takes such an item, before settling. */
bool heritage_wants(const tbt_batch *batch, struct batch_place place);
TBT_MUST_CHECK tbt_status heritage_take(struct heritage *heritage, const tbt_batch *batch,
                                        struct batch_place place);

/* Every part announces the run, so that all parts name the same one first. */
TBT_MUST_CHECK tbt_status heritage_take_run(struct heritage *heritage, uint32_t run);

/* Decides what is repeated, and tells the user what is not. The functions below need this first. */
TBT_MUST_CHECK tbt_status heritage_settle(struct heritage *heritage);

/* Whether what a part inherits depends on its members. */
bool heritage_is_selective(const struct heritage *heritage);

/* Adds to `out` what a part with these members inherits, after announcing its runs. */
void heritage_restate(const struct heritage *heritage, struct members *members, tbt_batch *out);

/* Gives the next fragment of a bulky key, if that is within `*allowance`, which pays for it.
 * Otherwise it gives NULL. */
TBT_MUST_CHECK tbt_status heritage_next_leftover(struct heritage *heritage, uint64_t *allowance,
                                                 tbt_batch **batch);

/* Adds to `out` the states that no part needs, given the members of all parts. */
void heritage_unneeded_states(const struct heritage *heritage, const struct members *everyone,
                              tbt_batch *out);

#endif
