/* tbtool salvage */
#include <stdlib.h>
#include <string.h>

#include <tbtrace/copies.h>

#include "tools/printing/damage.h"
#include "tools/running/destination.h"
#include "tools/running/roster.h"

static void print_next_step(const struct job *job, const tbt_report *summary)
{
    const tbt_report *output = tbt_report_get(summary, "output");
    const char *requested = job->request->output ? job->request->output : job->inputs[0];
    const char *format = text_at(output, "format");
    if (!is_damaged(summary))
        print_line(stderr, "%s was sound: nothing needed repair", text_at(summary, "file"));
    if (strcmp(requested, "-") == 0 || number_at(output, "samples") == 0)
        return;
    if (strcmp(format, "perf") == 0)
        damage_print_next(stderr, "perf report -i", text_at(output, "file"));
    else if (strcmp(format, "tb") == 0)
        damage_print_next(stderr, "tbtool top", text_at(output, "file"));
}

static tbt_status salvage(struct job *job)
{
    TRY(job_open_damaged(job));
    TRY(destination_write(job, destination_format(job, tbt_reader_format(job->reader)),
                          ".salvaged"));
    const tbt_report *summary = tbt_session_summary(job->session);
    if (!job->request->quiet)
        print_next_step(job, summary);
    bool lost_anything =
        number_at(summary, "damaged_places") > number_at(summary, "repaired_places");
    return job->request->strict && lost_anything ? TBT_DAMAGED : TBT_OK;
}

static tbt_status salvage_and_list(struct job *job)
{
    tbt_status status = salvage(job);
    roster_add(job->context, job, status);
    return status;
}

/* Puts the copies of a file behind it. */
static int compare_inputs(const void *left, const void *right, void *context)
{
    const size_t *firsts = context;
    size_t one = *(const size_t *)left;
    size_t other = *(const size_t *)right;
    if (firsts[one] != firsts[other])
        return firsts[one] < firsts[other] ? -1 : 1;
    return (one > other) - (one < other);
}

/* The arrays have room for an entry for each input. */
static tbt_status salvage_all(const struct request *request, const char **paths, size_t *firsts,
                              size_t *order, struct roster *roster)
{
    size_t count = request->input_count;
    TRY(tbt_find_copies(request->files, request->inputs, count, firsts));
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_inputs, firsts);
    for (size_t i = 0; i < count; i++)
        paths[i] = request->inputs[order[i]];

    tbt_status status = TBT_OK;
    for (size_t done = 0; done < count && status != TBT_INTERRUPTED;) {
        size_t copies = 1;
        while (done + copies < count && firsts[order[done + copies]] == order[done])
            copies++;
        if (request->output && copies < request->input_count)
            return complain(TBT_BAD_REQUEST,
                            "%s and %s are not copies of one .tb, so each needs its own output; "
                            "leave out -o, or use 'tbtool merge --salvage'",
                            paths[0], paths[copies]);
        struct job job = {request, paths + done, copies, .context = roster};
        status = worse(status, job_run(&job, salvage_and_list));
        done += copies;
    }
    return status;
}

static tbt_status run(const struct request *request)
{
    struct roster roster;
    TRY(roster_init(&roster, request));
    const char **paths = calloc(request->input_count, sizeof *paths);
    size_t *indexes = calloc(request->input_count, 2 * sizeof *indexes);
    tbt_status status = paths && indexes ? salvage_all(request, paths, indexes,
                                                       indexes + request->input_count, &roster)
                                         : complain(TBT_SYSTEM, "out of memory");
    free(indexes);
    free(paths);
    roster_finish(&roster, request->quiet ? NULL : stderr);
    return status;
}

const struct command salvage_command = {
    .name = "salvage",
    .purpose = "Write all that can be recovered from damaged inputs.",
    .examples = "  tbtool salvage perf.data            writes perf.salvaged.data\n"
                "  tbtool salvage run.tb.part          writes run.salvaged.tb\n"
                "  tbtool salvage copy1.tb copy2.tb -o run.tb\n"
                "  tbtool salvage headless.data --like sound.data\n",
    .option_groups = FOR_WRITING | FOR_ONE_OUTPUT | FOR_NAMING | FOR_SALVAGE,
    .run = run,
};
