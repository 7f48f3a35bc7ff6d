/* Setting and reading marks. */
#include "libtrace/io/mark.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "libtrace/io/directory.h"
#include "libtrace/io/guard.h"

#define ATTRIBUTE "user.tbtrace"

struct mark {
    char text[sizeof "0123456789abcdef"];
};

static struct mark mark_of(struct bytes name, uint64_t state)
{
    struct mark mark;
    (void)snprintf(mark.text, sizeof mark.text, "%016" PRIx64, hash_bytes(state, name));
    return mark;
}

static bool set_attribute(const char *path, struct mark mark)
{
    return lsetxattr(path, ATTRIBUTE, mark.text, strlen(mark.text), 0) == 0;
}

static bool has_attribute(const char *path, struct mark mark)
{
    struct mark found = {{0}};
    return lgetxattr(path, ATTRIBUTE, found.text, sizeof found.text - 1) > 0 &&
           strcmp(found.text, mark.text) == 0;
}

static struct mark unfinished_mark(const char *path, const struct stat *file)
{
    return mark_of(bytes_of_text(path_base_name(path)), file->st_ino);
}

void mark_unfinished(const char *path, const struct stat *file)
{
    set_attribute(path, unfinished_mark(path, file));
}

bool mark_says_unfinished(const char *path, const struct stat *file)
{
    return has_attribute(path, unfinished_mark(path, file));
}

void mark_clear(int descriptor)
{
    fremovexattr(descriptor, ATTRIBUTE);
}

static struct mark part_mark(const char *path, const struct stat *file)
{
    struct bytes name = bytes_of_text(path_base_name(path));
    if (bytes_end_with(name, ".part"))
        name.length -= strlen(".part");
    return mark_of(name, hash_pair((uint64_t)file->st_size, (uint64_t)file->st_mtime));
}

static bool name_hidden_file(char hidden[PATH_MAX], const char *path, const struct stat *file)
{
    return snprintf(hidden, PATH_MAX, "%.*s.tbtrace-%s", (int)(path_base_name(path) - path), path,
                    part_mark(path, file).text) < PATH_MAX;
}

void mark_part(const tbt_session *session, const char *path, const struct stat *file)
{
    char hidden[PATH_MAX];
    if (set_attribute(path, part_mark(path, file)) || !name_hidden_file(hidden, path, file))
        return;
    int descriptor = guard_create(session, hidden);
    if (descriptor >= 0)
        close(descriptor);
}

bool mark_says_part(const char *path, const struct stat *file)
{
    char hidden[PATH_MAX];
    return has_attribute(path, part_mark(path, file)) ||
           (name_hidden_file(hidden, path, file) && access(hidden, F_OK) == 0);
}

bool mark_is_present(const char *path)
{
    return lgetxattr(path, ATTRIBUTE, NULL, 0) > 0;
}

void mark_forget_part(const char *path, const struct stat *file)
{
    char hidden[PATH_MAX];
    struct stat found;
    if (name_hidden_file(hidden, path, file) && lstat(hidden, &found) == 0 && found.st_size == 0)
        guard_remove_own(hidden, &found);
}
