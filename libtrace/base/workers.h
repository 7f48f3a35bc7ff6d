/* Threads that do jobs in the background, and hand them back in the order they were given, so that
 * what is made of them does not depend on the number of threads. */
#ifndef LIBTRACE_BASE_WORKERS_H
#define LIBTRACE_BASE_WORKERS_H

#include <stdbool.h>
#include <stddef.h>

enum {
    MOST_JOBS = 16
};

struct workers;

/* With no threads, or none to be had, the caller's own thread does each job as it collects it.
 * NULL when out of memory. */
struct workers *workers_new(unsigned threads, void (*work)(void *job));

/* Waits for the jobs that have been started, and drops the others. */
void workers_free(struct workers *workers);

/* At most MOST_JOBS may be uncollected. */
void workers_submit(struct workers *workers, void *job);

/* The same for a job that costs less than waking a thread. Mostly, collecting it does it. */
void workers_submit_slight(struct workers *workers, void *job);

/* 0 for NULL. */
size_t workers_uncollected(const struct workers *workers);

/* Whether workers_collect would have to wait, or work. */
bool workers_are_busy(struct workers *workers);

/* Waits for the oldest job; NULL if none is uncollected. */
void *workers_collect(struct workers *workers);

#endif
