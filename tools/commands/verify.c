/* tbtool verify */
#include <string.h>

#include "tools/printing/damage.h"
#include "tools/running/roster.h"

static void print_verdict(const struct job *job, const tbt_report *summary)
{
    damage_print(stdout, summary);
    if (!number_at(summary, "checksums"))
        print_line(stdout, "  This format has no checksums, so only its structure was checked.");
    if (is_damaged(summary) && has_lost_samples(summary) && number_at(summary, "samples") == 0)
        print_line(stdout, "  No sample can be recovered: recorders buffer samples, so a short "
                           "killed run may hold none.");
    else if (is_damaged(summary) && strcmp(job->inputs[0], "-") != 0)
        damage_print_next(stdout, "tbtool salvage", job->inputs[0]);
}

static tbt_status verify(struct job *job)
{
    TRY(job_open_damaged(job));
    TRY(tbt_verify(job->reader));
    const tbt_report *summary = tbt_session_summary(job->session);
    if (job->request->json)
        TRY(print_json(stdout, summary));
    else if (!job->request->quiet || is_damaged(summary))
        print_verdict(job, summary);
    return is_damaged(summary) ? TBT_DAMAGED : TBT_OK;
}

static tbt_status verify_and_list(struct job *job)
{
    tbt_status status = verify(job);
    roster_add(job->context, job, status);
    fflush(stdout);
    return status;
}

static tbt_status run(const struct request *request)
{
    struct roster roster;
    TRY(roster_init(&roster, request));
    tbt_status status = job_run_each(request, verify_and_list, &roster);
    roster_finish(&roster, request->json || request->quiet ? NULL : stdout);
    return status;
}

const struct command verify_command = {
    .name = "verify",
    .purpose = "Say whether each input is sound, and where it is not.",
    .examples = "  tbtool verify perf.data\n"
                "  tbtool verify runs/*.tb             ends with a table of which are usable\n"
                "  tbtool verify --json run.tb | jq .damage\n",
    .option_groups = FOR_JSON,
    .run = run,
};
