/* Tells from their names which files belong together. */
#include "formats/vtune_trace/files.h"

static const char *const endings[] = {
    [ROLE_PROCESS] = ".trace", [ROLE_THREAD] = ".th", [ROLE_SAMPLES] = ".th.aux"};

/* Moves past "NUMBER" or, with a separator, past that and a number. */
static bool take_number(const char **text, const char *separator, uint32_t *number)
{
    if (strncmp(*text, separator, strlen(separator)) != 0)
        return false;
    const char *digits = *text + strlen(separator);
    size_t length = strspn(digits, "0123456789");
    *number = (uint32_t)strtoul(digits, NULL, 10);
    *text = digits + length;
    return length > 0;
}

static bool parse_name(const char *path, struct vtune_member *member)
{
    const char *rest = path_base_name(path);
    uint32_t other;
    if (!take_number(&rest, "", &other) || !take_number(&rest, "-", &member->pid) ||
        !take_number(&rest, ".", &other))
        return false;
    member->process_length = member->thread_length = (size_t)(rest - path);
    member->role = ROLE_PROCESS;
    if (*rest == '-') {
        if (!take_number(&rest, "-", &other) || !take_number(&rest, ".", &other))
            return false;
        member->thread_length = (size_t)(rest - path);
        member->role = strcmp(rest, endings[ROLE_THREAD]) == 0 ? ROLE_THREAD : ROLE_SAMPLES;
    }
    return strcmp(rest, endings[member->role]) == 0;
}

bool vtune_is_member(const char *path)
{
    return parse_name(path, &(struct vtune_member){0});
}

static int compare_starts(const char *one, size_t length, const char *other, size_t other_length)
{
    int order = memcmp(one, other, MIN(length, other_length));
    return order ? order : COMPARE(length, other_length);
}

bool members_share_process(const struct vtune_member *one, const struct vtune_member *other)
{
    return compare_starts(one->file.path, one->process_length, other->file.path,
                          other->process_length) == 0;
}

bool members_share_thread(const struct vtune_member *one, const struct vtune_member *other)
{
    return compare_starts(one->file.path, one->thread_length, other->file.path,
                          other->thread_length) == 0;
}

static int compare_members(const void *left, const void *right)
{
    const struct vtune_member *one = left;
    const struct vtune_member *other = right;
    int order =
        compare_starts(one->file.path, one->thread_length, other->file.path, other->thread_length);
    return order ? order : COMPARE(one->role, other->role);
}

tbt_status vtune_list_members(tbt_session *session, const char *path, struct vtune_members *members)
{
    struct listing listing = {0};
    tbt_status status = directory_list(session, path, 1, &listing);
    ARRAY_EACH(file, &listing.files) {
        if (status != TBT_OK)
            break;
        const char *inner = file->path + strlen(path);
        inner += strspn(inner, "/");
        struct vtune_member member = {.file = *file};
        if ((!strchr(inner, '/') || bytes_start_with(bytes_of_text(inner), "data.")) &&
            parse_name(file->path, &member) && !ARRAY_PUSH(&members->of, member))
            status = session_out_of_memory(session);
    }
    ARRAY_RELEASE(&listing.files);
    ARRAY_SORT(&members->of, compare_members);
    return status;
}

uint32_t member_sibling(struct catalog *catalog, const struct vtune_member *member,
                        enum trace_file_role role)
{
    struct buffer path = {0};
    buffer_put(&path, bytes_of(member->file.path, role == ROLE_PROCESS ? member->process_length
                                                                       : member->thread_length));
    buffer_put_text(&path, endings[role]);
    uint32_t string = catalog_intern(catalog, buffer_bytes(&path));
    catalog->failed |= path.failed;
    buffer_release(&path);
    return string;
}
