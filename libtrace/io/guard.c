/* Which files are protected, and the calls that could harm them. */
#include "libtrace/io/guard.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "libtrace/io/directory.h"
#include "libtrace/io/file.h"

enum {
    DEEPEST_INPUT = 256
};

/* Why a file is among the inputs. */
enum file_role {
    ROLE_NONE,
    ROLE_IN_DIRECTORY,
    ROLE_NAMED,
};

static tbt_status add_to(tbt_session *session, struct map *files, const struct stat *file,
                         uint64_t value)
{
    return map_set(files, file->st_dev, file->st_ino, value) ? TBT_OK
                                                             : session_out_of_memory(session);
}

tbt_status tbt_session_protect(tbt_session *session, const char *path)
{
    struct guarded_files *guarded = session->guarded;
    struct stat file;
    if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &file) : stat(path, &file)) != 0)
        return file_fail_if_exhausted(session, path);
    bool is_stored = S_ISREG(file.st_mode) || S_ISDIR(file.st_mode);
    guarded->permissions &= (is_stored ? file.st_mode : 0) | S_IRWXU;
    if (S_ISDIR(file.st_mode) && !map_find(&guarded->inputs, file.st_dev, file.st_ino)) {
        buffer_put_text(&guarded->unlisted, path);
        buffer_put_u8(&guarded->unlisted, 0);
        if (guarded->unlisted.failed)
            return session_out_of_memory(session);
    }
    return add_to(session, &guarded->inputs, &file, ROLE_NAMED);
}

void tbt_session_share_files(tbt_session *session, tbt_session *owner)
{
    session->guarded = owner->guarded;
    session->job_number = ++session->guarded->jobs;
}

static tbt_status protect_contents(tbt_session *session, const char *directory)
{
    struct map *inputs = &session->guarded->inputs;
    struct listing listing = {0};
    tbt_status status = directory_list(session, directory, DEEPEST_INPUT, &listing);
    for (size_t i = 0; i < listing.files.count && status == TBT_OK; i++) {
        const char *path = listing.files.items[i].path;
        struct stat file;
        if (stat(path, &file) != 0)
            status = file_fail_if_exhausted(session, path);
        else if (!map_find(inputs, file.st_dev, file.st_ino))
            status = add_to(session, inputs, &file, ROLE_IN_DIRECTORY);
    }
    ARRAY_RELEASE(&listing.files);
    return status;
}

/* A directory may be huge, so it is listed only once there is a file that might be in it. */
static tbt_status list_directories(tbt_session *session)
{
    struct buffer *unlisted = &session->guarded->unlisted;
    if (unlisted->failed)
        return session_out_of_memory(session);
    for (size_t at = 0; at < unlisted->length; at += strlen((char *)unlisted->data + at) + 1)
        TRY(protect_contents(session, (char *)unlisted->data + at));
    unlisted->length = 0;
    return TBT_OK;
}

static tbt_status check_not_in_use(tbt_session *session, const char *name, const struct stat *file,
                                   enum file_role least)
{
    if (!S_ISREG(file->st_mode) && !S_ISBLK(file->st_mode))
        return TBT_OK;
    TRY(list_directories(session));
    const struct guarded_files *guarded = session->guarded;
    if (session_has_input(session, file) ||
        map_get(&guarded->inputs, file->st_dev, file->st_ino) >= least)
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: this is an input, and inputs are never changed; choose another "
                            "name",
                            name);
    const struct map_entry *output = map_find(&guarded->outputs, file->st_dev, file->st_ino);
    if (output && output->value != session->job_number)
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: was just written from another input; take the inputs one by one, "
                            "each with its own -o",
                            name);
    return TBT_OK;
}

static tbt_status refuse_report(tbt_session *session, const char *name)
{
    /* The job's summary would otherwise end up where the user expects the output. */
    if (!session->guarded->has_reported)
        session->guarded->report = NULL;
    return session_fail(session, TBT_BAD_REQUEST,
                        "%s: cannot be both an output and the report; give --report another name",
                        name);
}

static tbt_status check_file(tbt_session *session, const char *name, const struct stat *file,
                             enum file_role least)
{
    TRY(check_not_in_use(session, name, file, least));
    const char *report = session->guarded->report;
    struct stat reported;
    if (report && S_ISREG(file->st_mode) && stat(report, &reported) == 0 &&
        is_same_file(file, &reported))
        return refuse_report(session, name);
    return TBT_OK;
}

tbt_status guard_check_stream(tbt_session *session, const char *name, const struct stat *file)
{
    /* The shell has made an empty file for the job, wherever that lies. */
    return check_file(session, name, file, file->st_size ? ROLE_IN_DIRECTORY : ROLE_NAMED);
}

static bool stat_parent(const char *path, struct stat *parent)
{
    char dot[PATH_MAX];
    int length = (int)(path_base_name(path) - path);
    return snprintf(dot, sizeof dot, "%.*s.", length, path) < PATH_MAX && stat(dot, parent) == 0;
}

static bool is_same_place(const char *one, const char *other)
{
    struct stat parents[2];
    return strcmp(path_base_name(one), path_base_name(other)) == 0 &&
           stat_parent(one, &parents[0]) && stat_parent(other, &parents[1]) &&
           is_same_file(&parents[0], &parents[1]);
}

tbt_status guard_check_path(tbt_session *session, const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0)
        return guard_is_stream(path) ? guard_check_stream(session, path, &file)
                                     : check_file(session, path, &file, ROLE_IN_DIRECTORY);
    TRY(file_fail_if_exhausted(session, path));
    const char *report = session->guarded->report;
    return report && is_same_place(path, report) ? refuse_report(session, path) : TBT_OK;
}

tbt_status tbt_session_check_output(tbt_session *session, const char *path)
{
    struct stat file;
    if (strcmp(path, "-") != 0)
        return guard_check_path(session, path);
    return fstat(STDOUT_FILENO, &file) == 0
               ? guard_check_stream(session, STANDARD_OUTPUT_NAME, &file)
               : TBT_OK;
}

static tbt_status refuse_existing(tbt_session *session, const char *path)
{
    return session_fail(session, TBT_BAD_REQUEST,
                        "%s: exists already; add -f to replace it, or choose another name with -o",
                        path);
}

tbt_status guard_check_replaceable(tbt_session *session, const char *path)
{
    TRY(guard_check_path(session, path));
    struct stat file;
    return session->settings.overwrite || lstat(path, &file) != 0 ? TBT_OK
                                                                  : refuse_existing(session, path);
}

/* -1 unless the path is a name of standard output or standard error. */
static int standard_descriptor(const char *path)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : -1;
}

bool guard_is_stream(const char *path)
{
    struct stat file;
    return standard_descriptor(path) >= 0 || bytes_start_with(bytes_of_text(path), "/dev/fd/") ||
           bytes_start_with(bytes_of_text(path), "/proc/self/fd/") ||
           (stat(path, &file) == 0 && !S_ISREG(file.st_mode));
}

int guard_open_stream(const char *path)
{
    int standard = standard_descriptor(path);
    return standard >= 0 ? fcntl(standard, F_DUPFD_CLOEXEC, 0)
                         : open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
}

int guard_create(const tbt_session *session, const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                          session_root(session)->inputs.permissions);
    /* Where there are no locks, guard_publish still notices that another job took the name. */
    if (descriptor >= 0)
        flock(descriptor, LOCK_EX);
    return descriptor;
}

tbt_status guard_create_private(tbt_session *session, const char *path, struct bytes content)
{
    TRY(guard_check_path(session, path));
    char *draft;
    if (asprintf(&draft, "%s.XXXXXX", path) < 0)
        return session_out_of_memory(session);
    int descriptor = mkostemp(draft, O_CLOEXEC);
    bool is_made = descriptor >= 0 && file_write(descriptor, content) && fsync(descriptor) == 0 &&
                   (link(draft, path) == 0 || errno == EEXIST);
    tbt_status status = is_made ? TBT_OK : session_fail_errno(session, path, "create");
    if (descriptor >= 0) {
        unlink(draft);
        close(descriptor);
    }
    free(draft);
    return status;
}

int guard_open_private(const char *path)
{
    int descriptor = open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
                          S_IRUSR | S_IWUSR);
    struct stat file;
    if (descriptor < 0 || (fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode)))
        return descriptor;
    close(descriptor);
    errno = EINVAL;
    return -1;
}

int guard_create_nameless(char *pattern)
{
    int descriptor = mkostemp(pattern, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(pattern);
    return descriptor;
}

/* A report can quote its inputs, so it is no more readable than they are. */
static tbt_status empty_report(tbt_session *session, const char *path, int descriptor)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0)
        return session_fail_errno(session, path, "create");
    fchmod(descriptor, file.st_mode & session->guarded->permissions);
    return ftruncate(descriptor, 0) == 0 ? TBT_OK : session_fail_errno(session, path, "write");
}

tbt_status guard_open_report(tbt_session *session, int *descriptor)
{
    struct guarded_files *guarded = session->guarded;
    const char *path = guarded->report;
    bool is_stream = guard_is_stream(path);
    *descriptor = is_stream ? guard_open_stream(path)
                            : open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY,
                                   guarded->permissions);
    if (*descriptor < 0)
        return session_fail_errno(session, path, "create");
    tbt_status status =
        is_stream || guarded->has_reported ? TBT_OK : empty_report(session, path, *descriptor);
    guarded->has_reported = true;
    if (status != TBT_OK)
        close(*descriptor);
    return status;
}

static bool is_still_at(const char *path, const struct stat *file)
{
    struct stat found;
    return lstat(path, &found) == 0 && is_same_file(&found, file);
}

/* Looking first and renaming then would replace what another job has put there in between. */
static bool rename_unless_taken(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    if (errno == EEXIST)
        return false;
    /* Some file systems lack that call, and a few of those lack hard links too. */
    if (link(from, to) == 0)
        return unlink(from) == 0;
    return errno != EEXIST && rename(from, to) == 0;
}

tbt_status guard_publish(tbt_session *session, const char *from, const struct stat *own,
                         const char *to, bool may_replace)
{
    TRY(guard_check_path(session, to));
    if (!is_still_at(from, own))
        return session_fail(session, TBT_SYSTEM,
                            "%s: cannot create: another program has moved or replaced %s", to,
                            from);
    if (session->job_number)
        TRY(add_to(session, &session->guarded->outputs, own, session->job_number));
    if (may_replace ? rename(from, to) == 0 : rename_unless_taken(from, to))
        return TBT_OK;
    return errno == EEXIST ? refuse_existing(session, to)
                           : session_fail_errno(session, to, "create");
}

tbt_status guard_remove_earlier(tbt_session *session, const char *path, const struct stat *file)
{
    TRY(check_file(session, path, file, ROLE_IN_DIRECTORY));
    if (is_still_at(path, file) && unlink(path) != 0)
        return session_fail_errno(session, path, "remove");
    return TBT_OK;
}

void guard_remove_own(const char *path, const struct stat *own)
{
    if (is_still_at(path, own))
        (void)remove(path);
}

bool guard_make_directory(const tbt_session *session, const char *path)
{
    mode_t granted = session_root(session)->inputs.permissions;
    mode_t entry = (granted & S_IRGRP ? S_IXGRP : 0) | (granted & S_IROTH ? S_IXOTH : 0);
    return mkdir(path, S_IRWXU | granted | entry) == 0;
}
