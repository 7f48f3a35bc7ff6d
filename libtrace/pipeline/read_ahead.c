/* A ring of jobs between a reader and its workers. */
#include "libtrace/pipeline/read_ahead.h"

enum {
    /* Each holds a batch, and those that no thread is free to work on only crowd the cache. */
    FEWEST_JOBS_AHEAD = 3,
    MOST_JOBS_AHEAD = 8,
};

static void *job_at(const struct read_ahead *ahead, size_t number)
{
    return ahead->jobs + number % ahead->job_count * ahead->ops->job_size;
}

void read_ahead_release(struct read_ahead *ahead)
{
    workers_free(ahead->workers);
    for (size_t i = 0; ahead->jobs && i < ahead->job_count; i++)
        ahead->ops->release(job_at(ahead, i));
    free(ahead->jobs);
}

static tbt_status start(struct read_ahead *ahead, tbt_session *session)
{
    unsigned threads = MIN(session->settings.threads,
                           (unsigned)(ahead->ops->widens ? MOST_JOBS_AHEAD : FEWEST_JOBS_AHEAD));
    ahead->job_count = MAX(threads, (unsigned)FEWEST_JOBS_AHEAD);
    ahead->jobs = calloc(ahead->job_count, ahead->ops->job_size);
    ahead->workers = ahead->jobs ? workers_new(threads - 1, ahead->ops->work) : NULL;
    return ahead->workers ? TBT_OK : session_out_of_memory(session);
}

tbt_status read_ahead_next(struct read_ahead *ahead, tbt_reader *reader, void **job)
{
    *job = NULL;
    if (!ahead->workers)
        TRY(start(ahead, reader->session));
    if (ahead->pace == PACE_PAUSE && workers_uncollected(ahead->workers) == 0)
        ahead->pace = PACE_ON;
    while (ahead->pace == PACE_ON && workers_uncollected(ahead->workers) < ahead->job_count) {
        void *next = job_at(ahead, ahead->filled++);
        TRY(ahead->ops->fill(reader, next, &ahead->pace));
        if (ahead->ops->is_slight && ahead->ops->is_slight(next))
            workers_submit_slight(ahead->workers, next);
        else
            workers_submit(ahead->workers, next);
    }
    *job = workers_collect(ahead->workers);
    return TBT_OK;
}
