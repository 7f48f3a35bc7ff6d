/* The reader of one run from any number of .tb6 files. */
#ifndef FORMATS_VTUNE_READER_H
#define FORMATS_VTUNE_READER_H

#include "formats/vtune/walk.h"
#include "libtrace/pipeline/reader.h"

struct tb6_source {
    struct tb6_file file;
    struct input *owned_input;
    uint64_t samples;     /* that can be read */
    uint64_t unaccounted; /* of the lost ones, those not yet reported; ABSENT if unknown */
    bool is_damaged;
};

struct tb6_reader {
    tbt_reader base;
    uint32_t run;
    tbt_batch *opening; /* the first batch: the run, and the damage to all but samples */
    ARRAY(struct tb6_source *) sources;
    ARRAY(uint64_t) earliest; /* for each batch's worth of samples: the least TSC from there on */
    uint64_t counted;
    uint64_t given;
    size_t current;
    struct tb6_walk walk;
};

TBT_MUST_CHECK tbt_status tb6_reader_new(tbt_session *session, tbt_reader **reader);

/* Loads a file and counts its samples. With `takes_over`, the reader frees the input, even when it
 * fails. A TBT_UNUSABLE is raised in the input's session, and leaves the reader as it was. */
TBT_MUST_CHECK tbt_status tb6_reader_add(struct tb6_reader *reader, struct input *input,
                                         bool takes_over);

/* Completes the run's description, and wraps the reader in the stage that sorts by time. */
TBT_MUST_CHECK tbt_status tb6_reader_finish(tbt_reader **reader);

#endif
