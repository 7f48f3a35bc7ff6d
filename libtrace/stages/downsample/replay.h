/* Keeps a whole stream in a spool, to read it again as often as needed. */
#ifndef LIBTRACE_STAGES_DOWNSAMPLE_REPLAY_H
#define LIBTRACE_STAGES_DOWNSAMPLE_REPLAY_H

#include "libtrace/io/spool.h"
#include "libtrace/pipeline/reader.h"

/* Is shown each batch on its way to or from a tape. */
struct tape_visitor {
    void (*visit)(void *context, tbt_batch *batch);
    void *context;
};

/* A zeroed tape is empty. */
struct tape {
    struct spool spool;
    const char *name;
    const tbt_format *format;
    unsigned traits;
    uint64_t samples;
};

void tape_release(struct tape *tape);

/* Reads a bound stream to its end. */
TBT_MUST_CHECK tbt_status tape_record(struct tape *tape, tbt_reader *reader,
                                      struct tape_visitor visitor);

/* The same, where its first batch has been read already. That is taken over. */
TBT_MUST_CHECK tbt_status tape_record_from(struct tape *tape, tbt_batch *first, tbt_reader *reader,
                                           struct tape_visitor visitor);

/* The reader borrows the tape, and works in `session`, which may be a scope. The visitor gets
 * copies, and may change them; it may be zeroed. */
TBT_MUST_CHECK tbt_status replay_open(struct tape *tape, tbt_session *session,
                                      struct tape_visitor visitor, tbt_reader **reader);

#endif
