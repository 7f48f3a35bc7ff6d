/* Makes a stream fit a size in a given format. A policy says what a run of samples may give up for
 * that; for a timeline, fit_timeline.h does. */
#ifndef LIBTRACE_JOBS_FIT_H
#define LIBTRACE_JOBS_FIT_H

#include "libtrace/pipeline/format.h"

/* Something that is given up before any sample is. It has either `convert` or `omit`. */
struct concession {
    /* How many bytes of the batch are at stake. */
    uint64_t (*bulk)(const tbt_batch *batch);

    /* Optional. Whether it can be made, for a stream that has been read and has these traits. */
    bool (*is_possible)(const tbt_session *session, unsigned traits);

    /* Adds stages that put the same facts in a smaller form. They run once, over the whole stream,
     * if there is any bulk and the stream does not fit as it is. */
    tbt_status (*convert)(tbt_reader **reader);

    /* Takes the bulk out of a batch. This is done if the stream does not fit as it is, and the bulk
     * would crowd out the samples. The omissions before it in the policy are then made too. */
    void (*omit)(tbt_batch *batch);

    tbt_severity severity;
    const char *message; /* tells the user that it was made */
};

struct fit_policy {
    const struct concession *concessions; /* the first is given up first */
    size_t concession_count;

    /* The last resort: adds the stages that keep about one row in `factor`, which is at least 1.
     * It is called for each trial, and the same factor must always give the same rows. */
    tbt_status (*thin)(tbt_reader **reader, double factor);

    /* What to try next if even the fewest rows do not fit. */
    const char *(*advice)(const struct catalog *catalog);
};

/* Adds the stages that the format needs, and one that fits their stream into `size` bytes. The
 * policy must outlive the reader. */
TBT_MUST_CHECK tbt_status fit_to_size(tbt_reader **reader, const tbt_format *format, uint64_t size,
                                      const struct fit_policy *policy);

#endif
