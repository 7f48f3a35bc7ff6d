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

/* Both open the input as `job->reader`, and apply the options that select samples. With
 * job_open_damaged, reading goes on past damage even without --salvage. */
TBT_MUST_CHECK tbt_status job_open(struct job *job);
TBT_MUST_CHECK tbt_status job_open_damaged(struct job *job);

/* If the input was damaged, says where and returns TBT_DAMAGED. For commands that only report. */
TBT_MUST_CHECK tbt_status job_confess_damage(struct job *job);

/* The graver of two statuses, which is the one with the higher exit code. */
TBT_MUST_CHECK static inline tbt_status worse(tbt_status one, tbt_status other)
{
    return one > other ? one : other;
}

/* Whether the open input is a JSON trace. Those are mostly called .json, which names no format. */
static inline bool job_reads_trace(const struct job *job)
{
    const tbt_format *format = job->reader ? tbt_reader_format(job->reader) : NULL;
    return format == tbt_format_named("trace-json") || format == tbt_format_named("perfetto");
}

#endif
