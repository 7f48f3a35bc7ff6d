/* Tells a result's files apart by their names.
 *
 *     NAME.amplxe or NAME.vtune, config/context_values.cfg     metadata
 *     data.0/tbs123.tb6                                        VTune's driver
 *     data.0/123.perf, 123.perf.0, map.events                  the driverless collector
 *     data.0/12-34.0.trace, 12-34.0-35.0.th, .th.aux           user-mode sampling
 *     sqlite-db/dicer.db, sqlite-db/pmu_data/end_tsc/0         the database */
#include "formats/vtune/members.h"

#include <unistd.h>

#include "libtrace/base/words.h"

enum {
    DEEPEST_MEMBER = 3,
    LONGEST_NUMBER = 7,
};

/* The length without a .N at the end. */
static size_t unnumbered_length(const char *path)
{
    const char *dot = strrchr(path, '.');
    size_t digits = dot ? strspn(dot + 1, DIGITS) : 0;
    return digits && digits <= LONGEST_NUMBER && !dot[1 + digits] ? (size_t)(dot - path)
                                                                  : strlen(path);
}

size_t member_recording_length(const char *path)
{
    struct bytes stem = bytes_of(path, unnumbered_length(path));
    return bytes_end_with(stem, ".perf") && !bytes_end_with(stem, ".stat.perf") ? stem.length : 0;
}

bool member_is_numbered_data(const char *name)
{
    return bytes_equal(bytes_of(name, unnumbered_length(name)), bytes_of_text("data"));
}

enum member_role member_role_of_data(const char *name)
{
    if (path_has_ending(name, ".tb6") || path_has_ending(name, ".tb6.gz") ||
        path_has_ending(name, ".tb6.zst"))
        return ROLE_TB6;
    if (path_has_ending(name, ".tb5") || path_has_ending(name, ".tb7"))
        return ROLE_UNSUPPORTED;
    if (path_has_ending(name, ".stat.perf"))
        return ROLE_COUNTS;
    if (member_recording_length(name))
        return ROLE_DRIVERLESS;
    if (strcmp(name, VTUNE_EVENT_MAP) == 0)
        return ROLE_EVENT_MAP;
    /* Other collectors' traces, such as userapicollector-*, start with a word. */
    bool is_trace = path_has_ending(name, ".trace") || path_has_ending(name, ".th") ||
                    path_has_ending(name, ".th.aux");
    return is_trace && strspn(name, DIGITS) ? ROLE_USER_MODE : ROLE_NONE;
}

/* `rest` is the end of the member's path, from below the folder that holds the raw files. */
static void classify_data(tbt_session *session, struct result_member *member, const char *rest)
{
    const char *path = member->file.path;
    const char *name = path_base_name(path);
    size_t length = member_recording_length(path);
    if (name == rest) {
        member->role = member_role_of_data(name);
    } else if (strchr(rest, '/') + 1 == name && member_is_numbered_data(name) &&
               bytes_end_with(bytes_of(rest, (size_t)(name - rest)), ".perf/")) {
        member->role = ROLE_DRIVERLESS;
        length = (size_t)(name - 1 - path);
    }
    if (member->role == ROLE_DRIVERLESS)
        member->recording = catalog_keep(session->catalog, bytes_of(path, length));
}

static const char *inner_path(const struct result_members *members, const char *path)
{
    const char *inner = path + strlen(members->root);
    return inner + strspn(inner, "/");
}

/* Subdirectories that hold other results get no role. `is_flat` is for a root without data.0. */
static void classify(const struct result_members *members, struct result_member *member,
                     bool is_flat)
{
    const char *inner = inner_path(members, member->file.path);
    const char *name = path_base_name(inner);
    struct bytes text = bytes_of_text(inner);
    if (name == inner && (path_has_ending(name, ".amplxe") || path_has_ending(name, ".vtune")))
        member->role = ROLE_DESCRIPTOR;
    else if (strcmp(inner, VTUNE_CONTEXT_VALUES) == 0 || strcmp(inner, "context_values.cfg") == 0)
        member->role = ROLE_CONTEXT_VALUES;
    else if (strcmp(inner, VTUNE_DATABASE) == 0 || strcmp(inner, VTUNE_DATABASE ".zst") == 0 ||
             strcmp(inner, VTUNE_DATABASE ".gz") == 0)
        member->role = ROLE_DATABASE;
    else if (bytes_start_with(text, "sqlite-db/pmu_data/") &&
             (!name[strspn(name, DIGITS)] || strcmp(name, "container.metadata") == 0))
        member->role = ROLE_DATABASE_RECORDS;
    else if (name != inner && bytes_start_with(text, "data."))
        classify_data(members->session, member, strchr(inner, '/') + 1);
    else if (is_flat ||
             (name == inner && member_role_of_data(name) & (ROLE_TB6 | ROLE_UNSUPPORTED)))
        classify_data(members->session, member, inner);
}

static struct result_member *add_member(struct result_members *members, struct result_member member)
{
    struct catalog *catalog = members->session->catalog;
    uint32_t path = catalog_intern_text(catalog, member.file.path);
    member.file.path = catalog_text(catalog, path);
    if (ARRAY_PUSH(&members->all, member) &&
        map_set(&members->by_path, path, 0, members->all.count))
        return ARRAY_LAST(&members->all);
    catalog->failed = true;
    return NULL;
}

static bool is_wanted(const struct result_members *members, const struct result_member *member,
                      const char *only, bool is_loose)
{
    if (only && member->role & (ROLES_RAW | ROLE_COUNTS))
        return member->recording && strcmp(inner_path(members, member->recording), only) == 0;
    if (is_loose)
        return strcmp(inner_path(members, member->file.path), VTUNE_EVENT_MAP) == 0;
    return member->role != ROLE_NONE;
}

tbt_status members_survey(struct result_members *members, const char *only, bool is_loose)
{
    members->is_partial = only != NULL;
    struct listing listing = {0};
    tbt_status status =
        directory_list(members->session, members->root, is_loose ? 1 : DEEPEST_MEMBER, &listing);
    bool is_flat = is_loose || !directory_has(members->root, "data.0");
    for (size_t i = 0; i < listing.files.count && status == TBT_OK; i++) {
        struct result_member member = {.file = listing.files.items[i]};
        classify(members, &member, is_flat);
        if (!is_wanted(members, &member, only, is_loose))
            continue;
        add_member(members, member);
        members->roles |= member.role;
        /* The user has named one file, and the others are inputs as well. */
        if (only && !member.file.obstacle)
            status = tbt_session_protect(members->session, member.file.path);
    }
    ARRAY_RELEASE(&listing.files);
    return status == TBT_OK ? session_check(members->session) : status;
}

void members_forget(struct result_members *members)
{
    ARRAY_RELEASE(&members->all);
    map_release(&members->by_path);
}

void members_mark_read(struct result_members *members, unsigned roles)
{
    ARRAY_EACH(member, &members->all) {
        if (member->role & roles && member->state == MEMBER_UNREAD)
            member->state = MEMBER_SOUND;
    }
}

void members_mark_faulty(struct result_members *members, const char *path, enum member_role role)
{
    uint64_t number =
        map_get(&members->by_path, catalog_intern_text(members->session->catalog, path), 0);
    if (number) {
        if (members->all.items[number - 1].state != MEMBER_MISSING)
            members->all.items[number - 1].state = MEMBER_DAMAGED;
        return;
    }
    add_member(
        members,
        (struct result_member){
            .file.path = path,
            .role = strcmp(path_base_name(path), VTUNE_EVENT_MAP) == 0 ? ROLE_EVENT_MAP : role,
            .state = access(path, F_OK) == 0 ? MEMBER_DAMAGED : MEMBER_MISSING,
        });
}

bool members_have_name(const struct result_members *members, const char *name)
{
    ARRAY_EACH(member, &members->all) {
        const char *own = path_base_name(member->recording ? member->recording : member->file.path);
        if (bytes_start_with(bytes_of_text(own), name))
            return true;
    }
    return false;
}

bool members_have_fault(const struct result_members *members, unsigned roles)
{
    ARRAY_EACH(member, &members->all) {
        if (member->role & roles && member->state >= MEMBER_DAMAGED)
            return true;
    }
    return false;
}

const char *members_lost_raw_files(const struct result_members *members)
{
    return directory_join(members->session, members->root,
                          members->roles & ROLE_EVENT_MAP ? "data.0/*.perf"
                                                          : "data.0/*.{tb6,tb7,perf,trace}");
}

static const char *holdings_of(enum member_role role)
{
    if (role & ROLES_RAW)
        return "samples";
    if (role & ROLES_DATABASE)
        return "database";
    return role == ROLE_COUNTS ? "counts" : "metadata";
}

void members_report(const struct result_members *members)
{
    static const char *const states[] = {"unread", "sound", "damaged", "missing"};
    tbt_report *list = report_list(members->session->summary, "files");
    ARRAY_EACH(member, &members->all) {
        bool is_unsupported = member->role == ROLE_UNSUPPORTED && member->state != MEMBER_SOUND;
        tbt_report *entry = report_object(list, NULL);
        report_text(entry, "file", member->file.path);
        report_text(entry, "holds", holdings_of(member->role));
        report_text(entry, "status", is_unsupported ? "unsupported" : states[member->state]);
    }
}
