/* tbtool split */
#include <stdlib.h>
#include <string.h>

#include "tools/printing/print.h"
#include "tools/running/destination.h"

static tbt_status split_into(struct job *job, const char *directory)
{
    const struct request *request = job->request;
    TRY(tbt_split(&job->reader, destination_format(job, tbt_reader_format(job->reader)), directory,
                  request->by, request->size, request->duration));
    destination_print_summary(job);
    return TBT_OK;
}

static tbt_status split(struct job *job)
{
    if (!job->request->output && strcmp(job->inputs[0], "-") == 0)
        return complain(TBT_BAD_REQUEST, "name a directory for the parts with -o");
    TRY(job_open(job));
    if (job->request->output)
        return split_into(job, job->request->output);
    char *directory = destination_beside_input(job, ".parts", "");
    if (!directory)
        return complain(TBT_SYSTEM, "out of memory");
    tbt_status status = split_into(job, directory);
    free(directory);
    return status;
}

static tbt_status run(const struct request *request)
{
    if (!request->size && !request->duration && !request->by)
        return complain(TBT_BAD_REQUEST,
                        "split takes --size SIZE, a --duration TIME above 0, or --by WHAT");
    return job_run_each(request, split, NULL);
}

const struct command split_command = {
    .name = "split",
    .purpose = "Write parts that each open alone, into the directory that -o names.",
    .examples =
        "  tbtool split --size 100M perf.data          fills perf.parts/\n"
        "  tbtool split --by process --to svg run.tb -o flames\n"
        "  perf record -g -o - ./server | tbtool split --duration 1h --to tb -o hours\n"
        "  perf record -ag -o - | tbtool split --duration 1m --append --keep 2G --to tb -o ring\n",
    .option_groups = FOR_WRITING | FOR_STRICT_WRITING | FOR_SELECTING | FOR_NAMING | FOR_SPLIT,
    .run = run,
};
