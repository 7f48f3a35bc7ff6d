/* Background jobs, collected in order. */
#include "libtrace/base/workers.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

struct workers {
    void (*work)(void *job);
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t threads[MOST_JOBS];
    size_t thread_count;
    bool is_closing;

    /* Jobs are counted from the first, and kept at their number modulo MOST_JOBS. */
    void *jobs[MOST_JOBS];
    bool is_done[MOST_JOBS];
    size_t submitted;
    size_t started;
    size_t collected;
};

/* Called, and returns, with the lock held. */
static void do_next_job(struct workers *workers)
{
    size_t place = workers->started++ % MOST_JOBS;
    void *job = workers->jobs[place];
    pthread_mutex_unlock(&workers->lock);
    workers->work(job);
    pthread_mutex_lock(&workers->lock);
    workers->is_done[place] = true;
    pthread_cond_broadcast(&workers->changed);
}

static void *serve(void *argument)
{
    struct workers *workers = argument;
    pthread_mutex_lock(&workers->lock);
    while (!workers->is_closing) {
        if (workers->started < workers->submitted)
            do_next_job(workers);
        else
            pthread_cond_wait(&workers->changed, &workers->lock);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

struct workers *workers_new(unsigned threads, void (*work)(void *job))
{
    struct workers *workers = malloc(sizeof *workers);
    if (!workers)
        return NULL;
    *workers = (struct workers){
        .work = work, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

    /* Signals are the program's business, so these threads take none. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (workers->thread_count < threads && workers->thread_count < MOST_JOBS &&
           pthread_create(&workers->threads[workers->thread_count], NULL, serve, workers) == 0)
        workers->thread_count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return workers;
}

void workers_free(struct workers *workers)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->is_closing = true;
    pthread_cond_broadcast(&workers->changed);
    pthread_mutex_unlock(&workers->lock);
    for (size_t i = 0; i < workers->thread_count; i++)
        pthread_join(workers->threads[i], NULL);
    pthread_cond_destroy(&workers->changed);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}

void workers_submit_slight(struct workers *workers, void *job)
{
    pthread_mutex_lock(&workers->lock);
    size_t place = workers->submitted++ % MOST_JOBS;
    workers->jobs[place] = job;
    workers->is_done[place] = false;
    pthread_mutex_unlock(&workers->lock);
}

void workers_submit(struct workers *workers, void *job)
{
    workers_submit_slight(workers, job);
    pthread_cond_broadcast(&workers->changed);
}

size_t workers_uncollected(const struct workers *workers)
{
    return workers ? workers->submitted - workers->collected : 0;
}

bool workers_are_busy(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    bool is_busy =
        workers_uncollected(workers) > 0 && !workers->is_done[workers->collected % MOST_JOBS];
    pthread_mutex_unlock(&workers->lock);
    return is_busy;
}

void *workers_collect(struct workers *workers)
{
    if (workers_uncollected(workers) == 0)
        return NULL;
    size_t place = workers->collected++ % MOST_JOBS;
    pthread_mutex_lock(&workers->lock);
    /* Rather than wait, lend a hand. */
    while (!workers->is_done[place]) {
        if (workers->started < workers->submitted)
            do_next_job(workers);
        else
            pthread_cond_wait(&workers->changed, &workers->lock);
    }
    pthread_mutex_unlock(&workers->lock);
    return workers->jobs[place];
}
