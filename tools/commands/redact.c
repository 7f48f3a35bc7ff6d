/* tbtool redact */
#include "tools/printing/print.h"
#include "tools/running/destination.h"

static void print_list(const char *heading, const tbt_report *list)
{
    fprintf(stderr, "%s:%s\n", heading, tbt_report_count(list) ? "" : " none");
    for (size_t i = 0; i < tbt_report_count(list); i++)
        print_line(stderr, "  %s", tbt_report_text(tbt_report_at(list, i)));
}

static tbt_status redact(struct job *job)
{
    const struct request *request = job->request;
    TRY(job_open(job));
    const tbt_format *format = destination_format(job, tbt_reader_format(job->reader));
    TRY(tbt_reader_flatten_for(&job->reader, format));
    TRY(tbt_reader_redact(&job->reader, request->names, request->key, request->matches.items,
                          request->matches.count));
    TRY(destination_write(job, format, ".redacted"));
    if (request->quiet)
        return TBT_OK;

    const tbt_report *account = tbt_report_get(tbt_session_summary(job->session), "redacted");
    print_list("removed", tbt_report_get(account, "removed"));
    print_list("text that remains", tbt_report_get(account, "remaining"));
    if (is_known(account, "pseudonyms"))
        print_line(stderr, "look pseudonyms up in %s, and keep that private",
                   text_at(account, "pseudonyms"));
    else if (request->names && !request->key)
        print_line(stderr,
                   "these pseudonyms cannot be looked up or made again; --key FILE keeps them");
    return TBT_OK;
}

static tbt_status run(const struct request *request)
{
    if (request->key && !request->names && !request->matches.count)
        return complain(TBT_BAD_REQUEST, "--key is for pseudonyms; add --names or --match REGEX");
    return job_run_each(request, redact, NULL);
}

const struct command redact_command = {
    .name = "redact",
    .purpose = "Write a run that is fit to share.",
    .examples = "  tbtool redact perf.data -o mail.tb\n"
                "  tbtool redact trace.json            writes trace.redacted.trace.json\n"
                "  tbtool redact --names --key my.key run.tb\n"
                "  tbtool redact --match 'customer_[0-9]+' run.tb -o flame.svg\n",
    .option_groups =
        FOR_WRITING | FOR_ONE_OUTPUT | FOR_STRICT_WRITING | FOR_SELECTING | FOR_NAMING | FOR_REDACT,
    .run = run,
};
