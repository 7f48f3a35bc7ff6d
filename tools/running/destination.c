/* Chooses the output's format and name. */
#include "tools/running/destination.h"

#include <stdlib.h>
#include <string.h>

#include "tools/printing/damage.h"
#include "tools/printing/print.h"

enum {
    LONGEST_FORMAT_NAME = 64
};

/* The path's .gz or .zst, or else its empty end. */
static const char *compression_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && (strcmp(dot, ".gz") == 0 || strcmp(dot, ".zst") == 0) ? dot : path + strlen(path);
}

static const tbt_format *compressed_as(const tbt_format *format, const char *path)
{
    if (!path || !*compression_of(path))
        return format;
    char name[LONGEST_FORMAT_NAME];
    snprintf(name, sizeof name, "%s%s", tbt_format_name(format), compression_of(path));
    return tbt_format_named(name);
}

const tbt_format *destination_format(const struct job *job, const tbt_format *fallback)
{
    const struct request *request = job->request;
    const tbt_format *candidates[] = {
        request->to, request->output ? tbt_format_of_path(request->output) : NULL, fallback};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (candidates[i] && tbt_format_extension(candidates[i]))
            return compressed_as(candidates[i], request->output);
    }
    return compressed_as(tbt_format_named("tb"), request->output);
}

static bool cut_ending(char *path, const char *ending)
{
    size_t length = strlen(path);
    if (!ending || length <= strlen(ending) || strcmp(path + length - strlen(ending), ending) != 0)
        return false;
    path[length - strlen(ending)] = 0;
    return true;
}

/* An ending that no format has, as in perf.data.old, is part of the name. */
static void cut_extension(char *path, bool may_be_json)
{
    while (cut_ending(path, "/"))
        continue;
    cut_ending(path, ".part");
    cut_ending(path, ".zst");
    if (!cut_ending(path, ".pb.gz"))
        cut_ending(path, ".gz");
    const tbt_format *format = tbt_format_of_path(path);
    if (format && !cut_ending(path, tbt_format_extension(format)))
        cut_ending(path, strrchr(path, '.'));
    else if (!format && may_be_json)
        cut_ending(path, ".json");
}

static bool reads_json_profile(const struct job *job)
{
    const tbt_format *format = job->reader ? tbt_reader_format(job->reader) : NULL;
    return format == tbt_format_named("cpuprofile") || format == tbt_format_named("speedscope") ||
           format == tbt_format_named("firefox");
}

char *destination_beside_input(const struct job *job, const char *suffix, const char *extension)
{
    const char *input = job->inputs[0];
    /* "." and ".." have no name to build on. */
    char *stem = input[strspn(input, "./")] ? strdup(input) : realpath(input, NULL);
    if (!stem)
        return NULL;
    cut_extension(stem, job_reads_trace(job) || reads_json_profile(job));
    char *path;
    int length = asprintf(&path, "%s%s%s", stem, suffix, extension);
    free(stem);
    return length < 0 ? NULL : path;
}

static tbt_status write_beside_input(struct job *job, const tbt_format *format, const char *suffix)
{
    char *path = destination_beside_input(job, suffix, tbt_format_extension(format));
    if (path && strcmp(path, job->inputs[0]) == 0) {
        free(path);
        path = destination_beside_input(job, ".converted", tbt_format_extension(format));
    }
    if (!path)
        return complain(TBT_SYSTEM, "out of memory");
    tbt_status status = tbt_write(&job->reader, format, path);
    free(path);
    return status;
}

void destination_print_summary(const struct job *job)
{
    const tbt_report *summary = tbt_session_summary(job->session);
    const tbt_report *output = tbt_report_get(summary, "output");
    if (job->request->quiet) {
        damage_warn_of_loss(summary);
        return;
    }
    if (is_damaged(summary))
        damage_print(stderr, summary);
    uint64_t samples = number_at(output, "samples");
    uint64_t parts = number_at(output, "parts");
    print_text(stderr, "wrote ");
    if (is_known(output, "parts"))
        print_text(stderr, "%s part%s in ", say_count(parts).text, plural(parts));
    print_text(stderr, "%s: %s, %s sample%s, %s", text_at(output, "file"),
               text_at(output, "format"), say_count(samples).text, plural(samples),
               say_size(number_at(output, "size")).text);
    if (is_known(output, "parts"))
        print_text(stderr, "; the largest is %s", say_size(number_at(output, "largest_size")).text);
    fputc('\n', stderr);
}

/* The last extension of a file's name before any .gz or .zst, with its dot. */
struct extension {
    const char *text;
    int length;
};

static struct extension extension_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *end = compression_of(name);
    const char *dot = memrchr(name, '.', (size_t)(end - name));
    return dot && dot != name ? (struct extension){dot, (int)(end - dot)}
                              : (struct extension){end, 0};
}

/* A name may promise something else than what the file would hold. */
static tbt_status check_extension(const char *path, const char *input, const tbt_format *format)
{
    const tbt_format *named = tbt_format_of_path(path);
    if (named && !tbt_format_extension(named))
        return complain(TBT_BAD_REQUEST,
                        "%s: %s can be read, but not written; try a name that ends in .tb", path,
                        tbt_format_name(named));
    struct extension ours = extension_of(path);
    struct extension inputs = extension_of(input);
    bool is_inputs = ours.length && ours.length == inputs.length &&
                     memcmp(ours.text, inputs.text, (size_t)ours.length) == 0;
    if (!named && *ours.text && !is_inputs)
        complain(TBT_OK, "warning: %s names no format, so this is %s %s; --to chooses another",
                 ours.text, *compression_of(path) ? "compressed" : "plain",
                 tbt_format_name(format));
    return TBT_OK;
}

tbt_status destination_write(struct job *job, const tbt_format *format, const char *suffix)
{
    const char *path = job->request->output;
    if (!path && strcmp(job->inputs[0], "-") == 0)
        path = "-";
    if (path && !job->request->to)
        TRY(check_extension(path, job->inputs[0], format));
    TRY(path ? tbt_write(&job->reader, format, path) : write_beside_input(job, format, suffix));
    destination_print_summary(job);
    return TBT_OK;
}
