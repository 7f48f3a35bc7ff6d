/* Compares troubled runs of a job with an untroubled one. */
#include "tests/failures/trial.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "libtrace/base/hash.h"
#include "tests/failures/faults.h"

#define OUTPUT OUTPUTS "/output"

struct outcome {
    tbt_status status;
    char error[256];
    size_t files;
    uint64_t files_hash; /* of their names and contents */
    uint64_t reports_hash;
};

static tbt_status configure(tbt_session *session, const struct job *job)
{
    TRY(tbt_session_set_number(session, TBT_OPTION_SALVAGE, 1));
    TRY(tbt_session_set_number(session, TBT_OPTION_THREADS, 1));
    TRY(tbt_session_set_text(session, TBT_OPTION_SYMFS, "fixtures/perf/symfs"));
    for (size_t i = 0; i < COUNT_OF(job->settings) && job->settings[i].option; i++) {
        tbt_option option = job->settings[i].option;
        TRY(job->settings[i].text
                ? tbt_session_set_text(session, option, job->settings[i].text)
                : tbt_session_set_number(session, option, job->settings[i].number));
    }
    return TBT_OK;
}

static tbt_status work(tbt_session *session, const struct job *job, tbt_reader **reader,
                       tbt_report **report)
{
    TRY(configure(session, job));
    const char *paths[] = {job->input, job->other_input};
    if (job->other_input && !job->are_copies)
        TRY(tbt_reader_open_merged(session, paths, 2, reader));
    else
        TRY(tbt_reader_open_copies(session, paths, job->other_input ? 2 : 1, reader));
    if (job->stage)
        TRY(job->stage(reader));
    if (job->report)
        return job->report(reader, report);
    return job->format ? tbt_write(reader, tbt_format_named(job->format), OUTPUT)
                       : tbt_verify(*reader);
}

static uint64_t hash_report(uint64_t seed, const tbt_report *report)
{
    char *json = tbt_report_json(report);
    uint64_t hash = hash_bytes(seed, bytes_of_text(json));
    free(json);
    return hash;
}

/* Gives whether the armed call was made. */
static bool run(const struct job *job, enum fault kind, long number, struct outcome *outcome)
{
    *outcome = (struct outcome){.status = TBT_SYSTEM, .error = "no session"};
    tbt_reader *reader = NULL;
    tbt_report *report = NULL;
    fault_arm(kind, number);
    tbt_session *session = tbt_session_new();
    if (session)
        outcome->status = work(session, job, &reader, &report);
    tbt_reader_free(reader);
    bool was_made = fault_disarm();
    if (session)
        snprintf(outcome->error, sizeof outcome->error, "%.255s", tbt_session_error(session));
    if (outcome->status == TBT_OK)
        outcome->reports_hash = hash_report(hash_report(0, report), tbt_session_summary(session));
    tbt_report_free(report);
    tbt_session_free(session);
    return was_made;
}

static void collect_outputs(struct outcome *outcome)
{
    DIR *listing = opendir(OUTPUTS);
    REQUIRE(listing, "the directory of outputs is gone");
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_name[0] == '.')
            continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, OUTPUTS "/%s", entry->d_name);
        struct buffer content = read_file(path);
        outcome->files++;
        outcome->files_hash +=
            hash_bytes(hash_bytes(0, bytes_of_text(path)), buffer_bytes(&content));
        buffer_release(&content);
        unlink(path);
    }
    closedir(listing);
}

static int count_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < 32; descriptor++)
        count += fcntl(descriptor, F_GETFD) != -1;
    return count;
}

static struct outcome run_untroubled(const struct job *job)
{
    if (mkdir(OUTPUTS, S_IRWXU) == 0)
        REQUIRE(symlink(fixture_path(""), "fixtures") == 0, "cannot link to the fixtures");
    struct outcome outcome;
    run(job, FAULT_ALLOCATION, LONG_MAX, &outcome);
    REQUIRE(outcome.status == TBT_OK, "%s", outcome.error);
    return outcome;
}

void make_input(struct job job, const char *path)
{
    run_untroubled(&job);
    REQUIRE(rename(OUTPUT, path) == 0, "cannot create %s", path);
}

/* NULL if there is none. */
static const char *find_fault(const struct outcome *troubled, const struct outcome *untroubled)
{
    if (troubled->status == TBT_SYSTEM && troubled->files &&
        troubled->files_hash != untroubled->files_hash)
        return "unfinished output was left behind";
    if (troubled->status == TBT_SYSTEM)
        return *troubled->error ? NULL : "there is no message";
    if (troubled->status != TBT_OK)
        return "the input or the caller got the blame";
    if (troubled->files_hash != untroubled->files_hash)
        return "the job succeeded with other output";
    return troubled->reports_hash != untroubled->reports_hash
               ? "the job succeeded with another report"
               : NULL;
}

void try_every_failure(struct job job)
{
    static const char *const calls[FAULT_KINDS] = {"allocation", "read", "write"};
    struct outcome untroubled = run_untroubled(&job);
    collect_outputs(&untroubled);
    int descriptors = count_descriptors();
    for (enum fault kind = 0; kind < FAULT_KINDS; kind++) {
        struct outcome troubled;
        long failures = 0;
        for (long number = 1; run(&job, kind, number, &troubled); number++) {
            collect_outputs(&troubled);
            const char *fault = count_descriptors() != descriptors
                                    ? "a file was left open"
                                    : find_fault(&troubled, &untroubled);
            REQUIRE(!fault, "%s to %s: %s %ld failed, and %s (%s)", job.input,
                    job.format ? job.format : "no file", calls[kind], number, fault,
                    troubled.error);
            failures += troubled.status == TBT_SYSTEM;
        }
        collect_outputs(&troubled);
        REQUIRE(failures > 0 || (kind == FAULT_WRITE && untroubled.files == 0),
                "%s: no %s could be made to fail", job.input, calls[kind]);
    }
}
