/* tbtool salvage */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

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

/* Moves the copies of the first path up behind it, and counts them with it. */
static tbt_status gather_copies(const char **paths, size_t count, size_t *gathered)
{
    size_t copies = 1;
    for (size_t i = 1; i < count; i++) {
        const char *path = paths[i];
        bool is_copy = tbt_are_copies(paths[0], path);
        if (!is_copy && errno)
            return complain(TBT_SYSTEM, "%s: cannot open: %s", path, strerror(errno));
        if (!is_copy)
            continue;
        memmove(&paths[copies + 1], &paths[copies], (i - copies) * sizeof *paths);
        paths[copies++] = path;
    }
    *gathered = copies;
    return TBT_OK;
}

static tbt_status salvage_all(const struct request *request, const char **paths,
                              struct roster *roster)
{
    tbt_status status = TBT_OK;
    for (size_t done = 0; done < request->input_count && status != TBT_INTERRUPTED;) {
        size_t copies = 1;
        TRY(gather_copies(paths + done, request->input_count - done, &copies));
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
    if (paths)
        memcpy(paths, request->inputs, request->input_count * sizeof *paths);
    tbt_status status =
        paths ? salvage_all(request, paths, &roster) : complain(TBT_SYSTEM, "out of memory");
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
