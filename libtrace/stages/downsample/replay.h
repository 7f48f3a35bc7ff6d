/* Keeps a whole stream in a spool, to read it again as often as needed. */
#ifndef LIBTRACE_STAGES_DOWNSAMPLE_REPLAY_H
#define LIBTRACE_STAGES_DOWNSAMPLE_REPLAY_H

#include "libtrace/io/spool.h"
#include "libtrace/pipeline/reader.h"

/* Each leaves out what the one before does, and more. Writers restate the context that they need.
 */
enum replay_omission {
    OMIT_NOTHING,
    OMIT_CONTEXT, /* and watermarks */
    OMIT_NATIVE,  /* those native records that have a time */
};

/* A zeroed tape is empty. */
struct tape {
    struct spool spool;
    unsigned traits;
    uint64_t samples;
    uint64_t omissible[OMIT_NATIVE + 1]; /* the source bytes that each omission adds */
    bool has_snapshots;
};

void tape_release(struct tape *tape);

/* Reads a bound stream to its end. */
TBT_MUST_CHECK tbt_status tape_record(struct tape *tape, tbt_reader *reader);

/* The reader borrows the tape, and takes its name and format from `like`. */
TBT_MUST_CHECK tbt_status replay_open(struct tape *tape, enum replay_omission omission,
                                      const tbt_reader *like, tbt_reader **reader);

#endif
