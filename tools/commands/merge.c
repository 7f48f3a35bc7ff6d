/* tbtool merge */
#include "tools/running/destination.h"

static tbt_status merge(struct job *job)
{
    TRY(tbt_reader_open_merged(job->session, job->inputs, job->input_count, &job->reader));
    return destination_write(job, destination_format(job, tbt_reader_format(job->reader)),
                             ".merged");
}

static tbt_status run(const struct request *request)
{
    struct job job = {
        .request = request, .inputs = request->inputs, .input_count = request->input_count};
    return job_run(&job, merge);
}

const struct command merge_command = {
    .name = "merge",
    .purpose = "Write several runs or parts as one, in time order.",
    .examples = "  tbtool merge before.data after.data -o both.data\n"
                "  tbtool merge parts/* -o whole.tb\n"
                "  tbtool merge rank*.json -o job.trace.json\n"
                "  tbtool merge --salvage host1.data host2.tb -o fleet.svg\n",
    .option_groups = FOR_WRITING | FOR_ONE_OUTPUT | FOR_STRICT_WRITING | FOR_SELECTING | FOR_NAMING,
    .run = run,
};
