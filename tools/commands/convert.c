/* tbtool convert */
#include <string.h>

#include "tools/running/destination.h"

static tbt_status convert(struct job *job)
{
    TRY(job_open(job));
    const char *output = job->request->output;
    bool stays_trace = job_reads_trace(job) && output && strcmp(output, "-") != 0;
    return destination_write(
        job, destination_format(job, stays_trace ? tbt_reader_format(job->reader) : NULL), "");
}

static tbt_status run(const struct request *request)
{
    return job_run_each(request, convert, NULL);
}

const struct command convert_command = {
    .name = "convert",
    .purpose = "Write another format, or a selection.",
    .examples = "  tbtool convert perf.data            writes perf.tb\n"
                "  tbtool convert run.tb -o flame.svg\n"
                "  tbtool convert run.tb --start 10s --end 20s -o window.data\n"
                "  perf record -g -o - ./server | tbtool convert -o run.tb\n",
    .option_groups = FOR_WRITING | FOR_ONE_OUTPUT | FOR_STRICT_WRITING | FOR_SELECTING | FOR_NAMING,
    .run = run,
};
