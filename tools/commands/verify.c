/* tbtool verify */
#include <string.h>

#include "tools/printing/damage.h"
#include "tools/running/roster.h"

/* A result can have hundreds of files, so many of one status are only counted. */
static void print_files(const tbt_report *files, const char *status, size_t most_named)
{
    size_t count = 0;
    for (size_t i = 0; i < tbt_report_count(files); i++)
        count += strcmp(text_at(tbt_report_at(files, i), "status"), status) == 0;
    if (count > most_named) {
        print_line(stdout, "  %-12s%s files, which --json lists", status, say_count(count).text);
        return;
    }
    for (size_t i = 0; i < tbt_report_count(files); i++) {
        const tbt_report *file = tbt_report_at(files, i);
        if (strcmp(text_at(file, "status"), status) == 0)
            print_line(stdout, "  %-12s%s", status, text_at(file, "file"));
    }
}

static void print_result(const tbt_report *summary)
{
    const size_t few = 8;
    const size_t many = 40;
    const tbt_report *files = tbt_report_get(summary, "files");
    print_files(files, "sound", few);
    print_files(files, "unread", few);
    print_files(files, "unsupported", few);
    print_files(files, "damaged", many);
    print_files(files, "missing", many);
    print_line(stdout, "  %-12s%s", "usable", text_at(summary, "usable"));
}

static void print_verdict(const struct job *job, const tbt_report *summary)
{
    damage_print(stdout, summary);
    bool is_result = is_known(summary, "usable");
    if (is_result)
        print_result(summary);
    if (!number_at(summary, "checksums"))
        print_line(stdout, "  This format has no checksums, so only its structure was checked.");
    if (is_damaged(summary) && has_lost_samples(summary) && number_at(summary, "samples") == 0)
        print_line(stdout, "  No sample can be recovered%s.",
                   is_result ? ""
                             : ": recorders buffer samples, so a short killed run may hold none");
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
