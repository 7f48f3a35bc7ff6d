/* A job is one command's work on one input, or on several that are read as one. */
#ifndef TOOLS_RUNNING_JOB_H
#define TOOLS_RUNNING_JOB_H

#include "tools/tool.h"

struct job {
    const struct request *request;
    const char *const *inputs;
    size_t input_count;
    tbt_session *session;
    tbt_reader *reader;
    void *context; /* the command's own */
};

typedef tbt_status job_work(struct job *job);

/* Runs the request's command, unless its output or report would replace a file that must stay. */
TBT_MUST_CHECK tbt_status job_run_command(struct request *request);

/* Makes the session, does the work, says what failed, and adds the summary to the --report file.
 * Set the first three fields and `context` before. */
TBT_MUST_CHECK tbt_status job_run(struct job *job, job_work *work);

/* Runs a job for each input, and gives the worst status. */
TBT_MUST_CHECK tbt_status job_run_each(const struct request *request, job_work *work,
                                       void *context);

/* Opens the input with the selection applied; the second also goes on past damage. */
TBT_MUST_CHECK tbt_status job_open(struct job *job);
TBT_MUST_CHECK tbt_status job_open_damaged(struct job *job);

/* After info or top: says where the damage is, and gives TBT_DAMAGED, if there was any. */
TBT_MUST_CHECK tbt_status job_confess_damage(struct job *job);

static inline tbt_status worse(tbt_status one, tbt_status other)
{
    return one > other ? one : other;
}

#endif
