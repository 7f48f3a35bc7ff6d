/* tbtool split */
#include <stdlib.h>
#include <string.h>

#include "damage.h"
#include "destination.h"

static void print_summary(const struct job *job)
{
    const tbt_report *summary = tbt_session_summary(job->session);
    const tbt_report *output = tbt_report_get(summary, "output");
    if (job->request->quiet) {
        damage_warn_of_loss(summary);
        return;
    }
    if (is_damaged(summary))
        damage_print(stderr, summary);
    uint64_t parts = number_at(output, "parts");
    uint64_t samples = number_at(output, "samples");
    print_line(stderr, "wrote %s part%s in %s: %s, %s sample%s, %s; the largest is %s",
               say_count(parts).text, plural(parts), text_at(output, "file"),
               text_at(output, "format"), say_count(samples).text, plural(samples),
               say_size(number_at(output, "size")).text,
               say_size(number_at(output, "largest_size")).text);
}

static tbt_status split_into(struct job *job, const char *directory)
{
    const struct request *request = job->request;
    TRY(job_open(job));
    TRY(tbt_split(&job->reader, destination_format(job, tbt_reader_format(job->reader)), directory,
                  request->by, request->size, request->duration));
    print_summary(job);
    return TBT_OK;
}

static tbt_status split(struct job *job)
{
    if (job->request->output)
        return split_into(job, job->request->output);
    if (strcmp(job->inputs[0], "-") == 0)
        return complain(TBT_BAD_REQUEST, "name a directory for the parts with -o");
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
    .examples = "  tbtool split --size 100M perf.data          fills perf.parts/\n"
                "  tbtool split --by process --to svg run.tb -o flames\n"
                "  perf record -g -o - ./server | tbtool split --duration 1h --to tb -o hours\n",
    .option_groups = FOR_WRITING | FOR_STRICT_WRITING | FOR_SELECTING | FOR_NAMING | FOR_SPLIT,
    .run = run,
};
