/* Setting and reading marks. */
#include "libtrace/io/mark.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "libtrace/base/cursor.h"
#include "libtrace/io/directory.h"
#include "libtrace/io/file.h"
#include "libtrace/io/guard.h"

#define ATTRIBUTE "user.tbtrace"
#define FACTS_ATTRIBUTE "user.tbtrace.facts"

enum {
    FACTS_SIZE = 1 + 5 * sizeof(uint64_t)
};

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

bool mark_says_just_finished(const char *path, const struct stat *file)
{
    static const char *const endings[] = {".part", ".1.part"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char earlier[PATH_MAX];
        if (snprintf(earlier, sizeof earlier, "%s%s", path, endings[i]) < PATH_MAX &&
            has_attribute(path, unfinished_mark(earlier, file)))
            return true;
    }
    return false;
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

static void store_mark(const tbt_session *session, const char *path, const struct stat *file,
                       struct bytes facts)
{
    char hidden[PATH_MAX];
    lsetxattr(path, FACTS_ATTRIBUTE, facts.data, facts.length, 0);
    if (set_attribute(path, part_mark(path, file)) || !name_hidden_file(hidden, path, file))
        return;
    int descriptor = guard_create(session, hidden);
    if (descriptor < 0)
        return;
    file_write(descriptor, facts);
    close(descriptor);
}

void mark_part(const tbt_session *session, const char *path, const struct stat *file,
               const struct part_facts *facts)
{
    const uint64_t numbers[] = {facts->time.first, facts->time.last, facts->wall.first,
                                facts->wall.last, facts->recording};
    struct buffer stored = {0};
    buffer_put_u8(&stored, facts->is_of_ring);
    buffer_put_u64s(&stored, numbers, COUNT_OF(numbers));
    session->catalog->failed |= stored.failed;
    store_mark(session, path, file, buffer_bytes(&stored));
    buffer_release(&stored);
}

static bool load_facts(const char *path, const struct stat *file, uint8_t stored[FACTS_SIZE])
{
    if (has_attribute(path, part_mark(path, file)))
        return lgetxattr(path, FACTS_ATTRIBUTE, stored, FACTS_SIZE) == FACTS_SIZE;
    char hidden[PATH_MAX];
    int descriptor = name_hidden_file(hidden, path, file) ? file_open_regular(hidden) : -1;
    if (descriptor < 0)
        return false;
    bool is_whole = file_read_at(descriptor, stored, FACTS_SIZE, 0);
    close(descriptor);
    return is_whole;
}

struct part_facts mark_read_facts(const char *path, const struct stat *file)
{
    uint8_t stored[FACTS_SIZE];
    if (!load_facts(path, file, stored))
        return NO_PART_FACTS;
    struct cursor cursor = cursor_over(bytes_of(stored, sizeof stored), ORDER_LITTLE);
    struct part_facts facts = {.is_of_ring = cursor_u8(&cursor) != 0};
    facts.time.first = cursor_u64(&cursor);
    facts.time.last = cursor_u64(&cursor);
    facts.wall.first = cursor_u64(&cursor);
    facts.wall.last = cursor_u64(&cursor);
    facts.recording = cursor_u64(&cursor);
    return facts;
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
    if (name_hidden_file(hidden, path, file) && lstat(hidden, &found) == 0 &&
        (found.st_size == 0 || found.st_size == FACTS_SIZE))
        guard_remove_own(hidden, &found);
}
