/* Runs jobs: sessions, messages, errors and the --report file. */
#include "tools/running/job.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/printing/damage.h"
#include "tools/printing/print.h"
#include "tools/printing/progress.h"
#include "tools/running/signals.h"

static void show_message(void *context, tbt_severity severity, const char *message)
{
    const struct job *job = context;
    if (severity == TBT_WARNING)
        complain(TBT_OK, "warning: %s", message);
    else if (!job->request->quiet)
        complain(TBT_OK, "%s", message);
}

static bool stat_input(const char *path, struct stat *file)
{
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, file) : stat(path, file)) == 0;
}

static bool reads_pipe(const struct job *job)
{
    for (size_t i = 0; i < job->input_count; i++) {
        struct stat file;
        if (stat_input(job->inputs[i], &file) && (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)))
            return true;
    }
    return false;
}

static tbt_status configure(struct job *job)
{
    const struct request *request = job->request;
    if (strcmp(job->inputs[0], "-") == 0 && isatty(STDIN_FILENO))
        return complain(TBT_BAD_REQUEST, "no input: name a file, or see 'tbtool %s --help'",
                        request->command->name);
    tbt_session_on_message(job->session, show_message, job);
    if (!request->quiet)
        progress_follow(job->session);
    bool wants_lines = request->by == TBT_BY_LINE;
    for (size_t i = 0; i < request->setting_count; i++) {
        const struct setting *setting = &request->settings[i];
        wants_lines &= setting->option != TBT_OPTION_NO_SYMBOLS;
        TRY(setting->text ? tbt_session_set_text(job->session, setting->option, setting->text)
                          : tbt_session_set_number(job->session, setting->option, setting->number));
    }
    if (wants_lines)
        TRY(tbt_session_set_number(job->session, TBT_OPTION_INLINE, 1));
    return tbt_session_set_number(job->session, TBT_OPTION_OVERWRITE, request->overwrite);
}

static void say_failure(const tbt_session *session)
{
    const tbt_report *summary = tbt_session_summary(session);
    const char *error = tbt_session_error(session);
    /* Whoever closed the pipe has had enough, and needs no word about it. */
    if (!*error || number_at(summary, "closed_pipe"))
        return;
    if (is_known(summary, "kept"))
        complain(TBT_OK, "%s; what was read is kept in %s", error, text_at(summary, "kept"));
    else
        complain(TBT_OK, "%s", error);
}

static bool names_input(const struct setting *setting)
{
    return setting->option == TBT_OPTION_LIKE || setting->option == TBT_OPTION_METADATA ||
           setting->option == TBT_OPTION_KALLSYMS;
}

static tbt_status declare_files(const struct request *request)
{
    for (size_t i = 0; i < request->input_count; i++)
        TRY(tbt_session_protect(request->files, request->inputs[i]));
    for (size_t i = 0; i < request->setting_count; i++) {
        if (names_input(&request->settings[i]))
            TRY(tbt_session_protect(request->files, request->settings[i].text));
    }
    if (request->key)
        TRY(tbt_session_protect(request->files, request->key));
    if (request->report)
        TRY(tbt_session_set_report(request->files, request->report));
    return request->output ? tbt_session_check_output(request->files, request->output) : TBT_OK;
}

tbt_status job_run_command(struct request *request)
{
    request->files = tbt_session_new();
    if (!request->files)
        return complain(TBT_SYSTEM, "out of memory");
    tbt_status status = declare_files(request);
    if (status == TBT_OK)
        status = request->command->run(request);
    say_failure(request->files);
    tbt_session_free(request->files);
    request->files = NULL;
    return status;
}

tbt_status job_run(struct job *job, job_work *work)
{
    job->reader = NULL;
    job->session = tbt_session_new();
    if (!job->session)
        return complain(TBT_SYSTEM, "out of memory");
    tbt_session_share_files(job->session, job->request->files);

    signals_direct(job->session, reads_pipe(job));
    tbt_status status = configure(job);
    if (status == TBT_OK)
        status = work(job);
    tbt_reader_free(job->reader);
    signals_direct(NULL, false);
    progress_erase();

    if (status != TBT_OK)
        say_failure(job->session);
    if (job->request->report) {
        /* The report may go to standard output too. */
        fflush(stdout);
        status = worse(status, tbt_session_write_report(job->request->files,
                                                        tbt_session_summary(job->session)));
    }
    tbt_session_free(job->session);
    return status;
}

tbt_status job_run_each(const struct request *request, job_work *work, void *context)
{
    if (request->input_count > 1 && request->output)
        return complain(TBT_BAD_REQUEST,
                        "each input gets its own output, so -o and -c take one input; "
                        "'tbtool merge' makes one of several");
    tbt_status status = TBT_OK;
    for (size_t i = 0; i < request->input_count && status != TBT_INTERRUPTED; i++) {
        struct job job = {request, &request->inputs[i], 1, .context = context};
        status = worse(status, job_run(&job, work));
    }
    return status;
}

tbt_status job_open(struct job *job)
{
    return tbt_reader_open_copies(job->session, job->inputs, job->input_count, &job->reader);
}

tbt_status job_open_damaged(struct job *job)
{
    TRY(tbt_session_set_number(job->session, TBT_OPTION_SALVAGE, 1));
    return job_open(job);
}

tbt_status job_confess_damage(struct job *job)
{
    const tbt_report *summary = tbt_session_summary(job->session);
    if (!is_damaged(summary))
        return TBT_OK;
    fflush(stdout);
    return complain(TBT_DAMAGED,
                    "warning: %s is damaged, and this shows what could be read; "
                    "'tbtool verify' says where, and 'tbtool salvage' rescues it",
                    text_at(summary, "file"));
}
