/* A trace's keys that are too large for every part go through a split as fragments: their JSON is
 * cut anywhere, and stands as text in the elements of one array, which viewers pass over. A merge
 * that has all fragments makes the keys of them again. */
#ifndef LIBTRACE_STAGES_TIMELINE_FRAGMENTS_H
#define LIBTRACE_STAGES_TIMELINE_FRAGMENTS_H

#include "libtrace/io/spool.h"
#include "libtrace/model/trace_source.h"

/* Set `set` and `size`, and zero the rest. */
struct fragmenter {
    uint64_t set; /* a hash of all that is cut, which tells one split's fragments from another's */
    size_t size;  /* of a fragment's text, before it is escaped */
    uint64_t made;
    size_t offset; /* in the present piece; 0 again when that is done */
};

/* Adds the next fragment of the piece to `out`. `is_last` says that no other piece will follow. */
void fragmenter_add(struct fragmenter *fragmenter, uint32_t run, const struct trace_piece *piece,
                    bool is_last, tbt_batch *out);

struct fragment_joiner {
    struct spool spool;
    struct map spooled; /* by set and number: the place in the spool */
    struct map counts;  /* by set: how many there are here */
    struct map totals;  /* by set: how many there should be */
};

void fragment_joiner_init(struct fragment_joiner *joiner, tbt_session *session);

/* Also takes a zeroed one. */
void fragment_joiner_release(struct fragment_joiner *joiner);

/* Takes the fragments out of the batch. */
TBT_MUST_CHECK tbt_status fragment_joiner_take(struct fragment_joiner *joiner, tbt_batch *batch);

/* Takes over the batch, even when it fails. */
typedef tbt_status joined_receiver(void *context, tbt_batch *batch);

/* Hands over the keys of each whole set, and the fragments of the others as they came. */
TBT_MUST_CHECK tbt_status fragment_joiner_finish(struct fragment_joiner *joiner,
                                                 joined_receiver *receive, void *context);

#endif
