/* Tells the recordings in a directory from its other files, by their content. */
#include "formats/opening/recordings.h"

#include <dirent.h>

#include "formats/opening/members.h"
#include "formats/registry.h"
#include "libtrace/base/words.h"
#include "libtrace/io/directory.h"
#include "libtrace/io/file.h"
#include "libtrace/io/part_name.h"
#include "libtrace/pipeline/foreign.h"

struct recording_search {
    tbt_session *session;
    const tbt_format *wanted; /* NULL for any */
    enum flight_recordings flights;
    struct member_paths entries;
    struct map seen; /* by device and inode, so that a link does not count a recording twice */
    struct recordings found;
    /* The flight recordings that JFR's reader would take along, if it were given the directory. */
    size_t flight_files;
    size_t flight_directories;
};

static int compare_entries(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static tbt_status list_entries(struct recording_search *search, const char *path)
{
    tbt_session *session = search->session;
    DIR *directory = opendir(path);
    if (!directory)
        return session_fail_errno(session, path, "open");
    tbt_status status = TBT_OK;
    while (status == TBT_OK) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry) {
            status = errno ? session_fail_errno(session, path, "read") : TBT_OK;
            break;
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            !ARRAY_PUSH(&search->entries.of, directory_join(session, path, entry->d_name)))
            status = session_out_of_memory(session);
    }
    closedir(directory);
    ARRAY_SORT(&search->entries.of, compare_entries);
    return status == TBT_OK ? session_check(session) : status;
}

/* Any note with lines such as "run 1" can be read as folded stacks. */
static bool may_be_note(const tbt_format *format, struct input *input)
{
    return format == &folded_format && tbt_format_of_path(input->name) == NULL &&
           format->bid(input_peek(input, 64 * KIB), input->name) < BID_LIKELY;
}

/* The look is taken in a session of its own, so that it counts for no progress and no summary. A
 * file that cannot be read may be a recording, so that fails the job. */
static tbt_status detect_file(tbt_session *session, const char *path, const tbt_format **format)
{
    tbt_session *look = tbt_session_new();
    if (!look)
        return session_out_of_memory(session);
    struct input *input = NULL;
    if (member_open(look, path, &input) == TBT_OK && input) {
        *format = registry_detect(input);
        if (!session->settings.from && may_be_note(*format, input))
            *format = NULL;
        if (!*format && foreign_by_signature(input_peek(input, 64 * KIB)))
            session_note(session,
                         "%s is in a format that tbtool does not read; 'tbtool info' on "
                         "it says which",
                         path);
    }
    tbt_status status = session_check(look) == TBT_SYSTEM
                            ? session_fail(session, TBT_SYSTEM, "%s", tbt_session_error(look))
                            : TBT_OK;
    input_free(input);
    tbt_session_free(look);
    return status;
}

/* A JVM names a repository and its chunks by the time, as in 2026_03_01_14_05_00. */
static bool is_named_by_jvm(const char *path)
{
    const size_t length = strlen("2026_03_01_14_05_00");
    struct bytes start = bytes_head(bytes_of_text(path_base_name(path)), length);
    return start.length == length && start.data[4] == '_' && words_consist_of(start, "0123456789_");
}

static tbt_status judge_entry(struct recording_search *search, const char *path)
{
    tbt_session *session = search->session;
    const tbt_format *format = NULL;
    struct stat file;
    errno = 0;
    bool is_there = stat(path, &file) == 0;
    if (!is_there && errno == ENOENT && part_name_finished(session, path)) {
        path = part_name_finished(session, path);
        is_there = stat(path, &file) == 0;
    }
    if (is_there && !map_get(&search->seen, file.st_dev, file.st_ino)) {
        if (!map_set(&search->seen, file.st_dev, file.st_ino, 1))
            return session_out_of_memory(session);
        if (S_ISDIR(file.st_mode))
            format = registry_detect_directory(path);
        else if (S_ISREG(file.st_mode) && file.st_size)
            TRY(detect_file(session, path, &format));
    }
    TRY(file_fail_if_exhausted(session, path));
    if (!format || format->flags & FORMAT_NO_SAMPLES ||
        (search->wanted && format != search->wanted)) {
        search->found.passed_over++;
        return session_check(session);
    }
    if (format == &jfr_format && (search->flights == FLIGHTS_TOGETHER || is_named_by_jvm(path))) {
        search->flight_files += S_ISREG(file.st_mode) && format->reads_member(path);
        search->flight_directories += S_ISDIR(file.st_mode) && is_named_by_jvm(path);
    }
    return ARRAY_PUSH(&search->found.paths, path) ? session_check(session)
                                                  : session_out_of_memory(session);
}

/* A draft must not count beside its part. If the part was not listed, it takes the draft's place.
 */
static void drop_superseded(struct recording_search *search)
{
    const char **entries = search->entries.of.items;
    size_t kept = 0;
    ARRAY_EACH(entry, &search->entries.of) {
        const char *part = part_name_finished(search->session, *entry);
        const char *before = kept ? entries[kept - 1] : "";
        if (!part || !part_is_superseded(search->session, *entry))
            entries[kept++] = *entry;
        else if (strcmp(before, part) != 0 &&
                 !bytes_end_with(bytes_of_text(*entry), REWRITE_ENDING))
            entries[kept++] = part;
    }
    search->entries.of.count = kept;
}

/* Finds nothing where the path is to be opened as it is. */
static tbt_status search_path(struct recording_search *search, const char *path)
{
    tbt_session *session = search->session;
    struct stat file;
    if (strcmp(path, "-") == 0 || stat(path, &file) != 0 || !S_ISDIR(file.st_mode))
        return TBT_OK;
    if (session->settings.from)
        TRY(registry_find(session, session->settings.from, &search->wanted));
    errno = 0;
    const tbt_format *owner = registry_detect_directory(path);
    bool is_result = owner ? owner != &jfr_format : foreign_of_directory(path) != NULL;
    TRY(file_fail_if_exhausted(session, path));
    if (is_result)
        return TBT_OK;
    TRY(tbt_session_protect(session, path));
    TRY(list_entries(search, path));
    size_t listed = search->entries.of.count;
    drop_superseded(search);
    /* Repeated runs each have an end of their own. */
    if (search->flights == FLIGHTS_TOGETHER)
        members_drop_unneeded(session, &search->entries);
    ARRAY_EACH(entry, &search->entries.of)
        TRY(judge_entry(search, *entry));
    size_t together = MAX(search->flight_files, search->flight_directories);
    if (owner && listed == search->entries.of.count && together == search->found.paths.count)
        search->found.paths.count = 0;
    return TBT_OK;
}

/* Only a file that was found in a directory may turn out to be gone. */
static bool is_missing(const char *path)
{
    struct stat file;
    return strcmp(path, "-") != 0 && stat(path, &file) != 0;
}

tbt_status recordings_add(tbt_session *session, const char *path, enum flight_recordings flights,
                          struct recordings *found)
{
    struct recording_search search = {.session = session, .flights = flights};
    tbt_status status = search_path(&search, path);
    bool has_room = true;
    if (search.found.paths.count) {
        found->has_directory = true;
        found->passed_over += search.found.passed_over;
        ARRAY_EACH(recording, &search.found.paths)
            has_room &= ARRAY_PUSH(&found->paths, *recording);
    } else if (status == TBT_OK && flights == FLIGHTS_TOGETHER && is_missing(path)) {
        status = session_fail_errno(session, path, "open");
    } else {
        has_room = ARRAY_PUSH(&found->paths, catalog_keep_text(session->catalog, path));
    }
    ARRAY_RELEASE(&search.entries.of);
    ARRAY_RELEASE(&search.found.paths);
    map_release(&search.seen);
    TRY(status);
    return has_room ? session_check(session) : session_out_of_memory(session);
}

tbt_status tbt_list_recordings(tbt_session *session, const char *path, tbt_report **report)
{
    struct recordings found = {0};
    tbt_status status = recordings_add(session, path, FLIGHTS_APART, &found);
    *report = report_new();
    tbt_report *list = report_list(*report, "recordings");
    ARRAY_EACH(recording, &found.paths)
        report_text(list, NULL, *recording);
    report_integer(*report, "passed_over", found.passed_over);
    ARRAY_RELEASE(&found.paths);
    if (status == TBT_OK && report_failed(*report))
        status = session_out_of_memory(session);
    if (status != TBT_OK) {
        tbt_report_free(*report);
        *report = NULL;
    }
    return status;
}
