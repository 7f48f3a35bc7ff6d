/* Listing directories. */
#include "libtrace/io/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "libtrace/io/file.h"
#include "libtrace/model/catalog.h"

struct directory_walk {
    tbt_session *session;
    struct listing *listing;
};

const char *directory_join(tbt_session *session, const char *path, const char *name)
{
    struct buffer joined = {0};
    buffer_printf(&joined, "%s%s%s", path, bytes_end_with(bytes_of_text(path), "/") ? "" : "/",
                  name);
    uint32_t string = catalog_intern(session->catalog, buffer_bytes(&joined));
    session->catalog->failed |= joined.failed;
    buffer_release(&joined);
    return catalog_text(session->catalog, string);
}

static tbt_status add_file(struct directory_walk *walk, struct listed_file file)
{
    return ARRAY_PUSH(&walk->listing->files, file) ? TBT_OK : session_out_of_memory(walk->session);
}

static tbt_status add_unopened(struct directory_walk *walk, const char *path, const char *obstacle)
{
    TRY(file_fail_if_exhausted(walk->session, path));
    return add_file(walk, (struct listed_file){path, 0, obstacle});
}

static tbt_status add_entries(struct directory_walk *walk, const char *path, unsigned depth,
                              bool is_top);

static tbt_status add_entry(struct directory_walk *walk, const char *path, unsigned depth,
                            bool follows)
{
    TRY(session_check(walk->session));
    struct stat file;
    if ((follows ? stat : lstat)(path, &file) == 0 && S_ISDIR(file.st_mode))
        return depth ? add_entries(walk, path, depth - 1, false) : TBT_OK;
    if (stat(path, &file) != 0 || access(path, R_OK) != 0)
        return add_unopened(walk, path, "the file cannot be opened");
    if (!S_ISREG(file.st_mode))
        return add_file(walk, (struct listed_file){path, 0, "it is not a regular file"});
    return add_file(walk, (struct listed_file){path, (uint64_t)file.st_size, NULL});
}

static tbt_status add_entries(struct directory_walk *walk, const char *path, unsigned depth,
                              bool is_top)
{
    DIR *directory = opendir(path);
    if (!directory)
        return add_unopened(walk, path, "the directory cannot be opened");
    tbt_status status = TBT_OK;
    while (status == TBT_OK) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry) {
            status = errno ? session_fail_errno(walk->session, path, "read") : TBT_OK;
            break;
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            status =
                add_entry(walk, directory_join(walk->session, path, entry->d_name), depth, is_top);
    }
    closedir(directory);
    return status;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const struct listed_file *)left)->path,
                  ((const struct listed_file *)right)->path);
}

tbt_status directory_list(tbt_session *session, const char *path, unsigned depth,
                          struct listing *listing)
{
    TRY(session_check(session));
    TRY(add_entries(&(struct directory_walk){session, listing}, path, depth, true));
    ARRAY_SORT(&listing->files, compare_paths);
    return TBT_OK;
}

static bool join_in_place(char joined[PATH_MAX], const char *path, const char *name)
{
    return snprintf(joined, PATH_MAX, "%s/%s", path, name) < PATH_MAX;
}

static bool answer(bool found, int earlier_errno)
{
    if (file_is_exhaustion(earlier_errno) || !file_is_exhaustion(errno))
        errno = earlier_errno;
    return found;
}

bool directory_has(const char *path, const char *name)
{
    char joined[PATH_MAX];
    int earlier_errno = errno;
    return answer(join_in_place(joined, path, name) && access(joined, F_OK) == 0, earlier_errno);
}

/* opendir would allocate, and a bid has no way to fail. */
bool directory_any(const char *path, const char *name, bool (*accept)(const char *entry))
{
    char joined[PATH_MAX];
    int earlier_errno = errno;
    int descriptor =
        join_in_place(joined, path, name) ? open(joined, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return answer(false, earlier_errno);
    struct dirent64 entries[16];
    bool found = false;
    for (ssize_t size; !found && (size = getdents64(descriptor, entries, sizeof entries)) > 0;) {
        for (const char *next = (const char *)entries; !found && next < (char *)entries + size;) {
            const struct dirent64 *entry = (const struct dirent64 *)next;
            found = accept(entry->d_name);
            next += entry->d_reclen;
        }
    }
    close(descriptor);
    return answer(found, earlier_errno);
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_has_ending(const char *path, const char *ending)
{
    size_t length = strlen(ending);
    if (strlen(path) < length)
        return false;
    path += strlen(path) - length;
    for (size_t i = 0; i < length; i++) {
        if (path[i] != ending[i] && (path[i] < 'A' || path[i] > 'Z' || path[i] + 32 != ending[i]))
            return false;
    }
    return true;
}
