/* Lets a reader hand the part of its work that needs no catalog to other threads.
 *
 * The reader's own thread fills a few jobs ahead, others do them, and they come back in order. */
#ifndef LIBTRACE_PIPELINE_READ_AHEAD_H
#define LIBTRACE_PIPELINE_READ_AHEAD_H

#include "libtrace/base/workers.h"
#include "libtrace/pipeline/reader.h"

/* What follows a job. */
enum pace {
    PACE_ON,
    PACE_PAUSE, /* nothing more is read until this job has come back and been used */
    PACE_END,
};

/* A job starts zeroed, and is filled again and again. */
struct read_ahead_ops {
    size_t job_size;
    tbt_status (*fill)(tbt_reader *reader, void *job, enum pace *pace);
    void (*work)(void *job);
    void (*release)(void *job);
    bool (*is_slight)(const void *job); /* see workers_submit_slight; may be NULL */
    /* Set it if more threads may read further ahead. Then how far the filling has got must not
     * show in what the reader gives. */
    bool widens;
};

/* Set `ops`, and zero the rest. */
struct read_ahead {
    const struct read_ahead_ops *ops;
    struct workers *workers;
    char *jobs;
    unsigned job_count;
    size_t filled;
    enum pace pace;
};

void read_ahead_release(struct read_ahead *ahead);

static inline bool read_ahead_has_begun(const struct read_ahead *ahead)
{
    return ahead->filled > 0;
}

/* The next job, done, which is the caller's until the next call; NULL at the end. */
TBT_MUST_CHECK tbt_status read_ahead_next(struct read_ahead *ahead, tbt_reader *reader, void **job);

#endif
