/* The file that takes the summaries of jobs, a line of JSON for each. */
#include <stdio.h>
#include <unistd.h>

#include "libtrace/base/limits.h"
#include "libtrace/io/file.h"
#include "libtrace/io/guard.h"
#include "libtrace/model/catalog.h"

enum {
    /* Enough for the longest path with each byte escaped, and for the keys that follow it. */
    LINE_START_SIZE = 32 * KIB
};

static bool starts_summary(const char *line)
{
    struct bytes text = bytes_of_text(line);
    if (bytes_start_with(text, "{\"file\": \""))
        return strstr(line, ", \"status\": \"") && strstr(line, ", \"checksums\":");
    /* A job that could not open its input has nothing to tell but its messages. */
    return strcmp(line, "{}\n") == 0 || bytes_start_with(text, "{\"warnings\": [\"") ||
           bytes_start_with(text, "{\"notes\": [\"");
}

static bool holds_only_summaries(FILE *file)
{
    char piece[LINE_START_SIZE];
    for (bool starts_line = true; fgets(piece, sizeof piece, file);) {
        if (starts_line && !starts_summary(piece))
            return false;
        starts_line = strchr(piece, '\n') != NULL;
    }
    return true;
}

static tbt_status check_content(tbt_session *session, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return session_fail_errno(session, path, "open");
    bool is_report = holds_only_summaries(file);
    tbt_status status = ferror(file) ? session_fail_errno(session, path, "read") : TBT_OK;
    (void)fclose(file);
    if (status != TBT_OK || is_report)
        return status;
    return session_fail(session, TBT_BAD_REQUEST,
                        "%s: exists, and is not an earlier report; --report takes the name of the "
                        "file to write, so give it another",
                        path);
}

tbt_status tbt_session_set_report(tbt_session *session, const char *path)
{
    session->guarded->report = NULL;
    session->guarded->has_reported = false;
    TRY(tbt_session_check_output(session, path));
    struct stat file;
    if (!guard_is_stream(path) && stat(path, &file) == 0 && file.st_size > 0)
        TRY(check_content(session, path));
    const char *kept = catalog_keep_text(session->catalog, path);
    TRY(session_check(session));
    session->guarded->report = kept;
    return TBT_OK;
}

static tbt_status append_line(tbt_session *session, struct bytes line)
{
    int descriptor;
    TRY(guard_open_report(session, &descriptor));
    const char *path = session->guarded->report;
    const char *name = strcmp(path, "-") == 0 ? STANDARD_OUTPUT_NAME : path;
    bool is_written = file_write(descriptor, line);
    if (!is_written && errno == EPIPE)
        report_boolean(session->summary, "closed_pipe", true);
    tbt_status status = is_written ? TBT_OK : session_fail_errno(session, name, "write");
    if (close(descriptor) != 0 && status == TBT_OK)
        return session_fail_errno(session, name, "write");
    return status;
}

tbt_status tbt_session_write_report(tbt_session *session, const tbt_report *summary)
{
    TRY(session_check(session));
    if (!session->guarded->report)
        return TBT_OK;
    /* Something else may have come to be there while the job ran. */
    if (!session->guarded->has_reported && !guard_is_stream(session->guarded->report))
        TRY(tbt_session_set_report(session, session->guarded->report));
    char *json = tbt_report_json(summary);
    if (!json)
        return session_out_of_memory(session);
    /* One write for the whole line keeps it whole if two programs share the file. */
    size_t length = strlen(json);
    json[length] = '\n';
    tbt_status status = append_line(session, bytes_of(json, length + 1));
    free(json);
    return status;
}
