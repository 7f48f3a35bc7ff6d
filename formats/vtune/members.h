/* The files of a VTune result: what each is, and what has been found out about it. */
#ifndef FORMATS_VTUNE_MEMBERS_H
#define FORMATS_VTUNE_MEMBERS_H

#include "libtrace/io/directory.h"
#include "libtrace/model/batch.h"

#define VTUNE_DATABASE "sqlite-db/dicer.db"
#define VTUNE_EVENT_MAP "map.events"
#define VTUNE_CONTEXT_VALUES "config/context_values.cfg"

/* Bits, so that several can be asked for at once. */
enum member_role {
    ROLE_NONE = 0,
    ROLE_TB6 = 1 << 0,
    ROLE_UNSUPPORTED = 1 << 1, /* .tb5 or .tb7 */
    ROLE_DRIVERLESS = 1 << 2,
    ROLE_USER_MODE = 1 << 3,
    ROLE_LOST_SAMPLES = 1 << 4, /* a raw file that is not there */
    ROLE_EVENT_MAP = 1 << 5,
    ROLE_COUNTS = 1 << 6,
    ROLE_DESCRIPTOR = 1 << 7,
    ROLE_CONTEXT_VALUES = 1 << 8,
    ROLE_DATABASE = 1 << 9,
    ROLE_DATABASE_RECORDS = 1 << 10,

    ROLES_RAW = ROLE_TB6 | ROLE_UNSUPPORTED | ROLE_DRIVERLESS | ROLE_USER_MODE | ROLE_LOST_SAMPLES,
    ROLES_XML = ROLE_DESCRIPTOR | ROLE_CONTEXT_VALUES,
    ROLES_DATABASE = ROLE_DATABASE | ROLE_DATABASE_RECORDS,
};

enum member_state {
    MEMBER_UNREAD,
    MEMBER_SOUND,
    MEMBER_DAMAGED,
    MEMBER_MISSING,
};

struct result_member {
    struct listed_file file;
    const char *recording; /* the NAME.perf that a driverless file belongs to */
    enum member_role role;
    enum member_state state;
};

struct result_members {
    tbt_session *session;
    const char *root;
    ARRAY(struct result_member) all;
    struct map by_path; /* from a string to an index, plus 1 */
    unsigned roles;     /* of those that the survey found */
    bool is_partial;    /* only one recording was wanted */
};

/* The role of a file in a data.N folder, by its name alone. */
enum member_role member_role_of_data(const char *name);

/* How long NAME.perf is in NAME.perf or NAME.perf.N; 0 for any other name. */
size_t member_recording_length(const char *path);

/* Whether the name is data or data.N, as in a recording that is a directory. */
bool member_is_numbered_data(const char *name);

/* Lists the result at `members->root`. `only` is NULL, or the one driverless recording that is
 * wanted, relative to the root. With `is_loose`, the root is no result but holds that recording. */
TBT_MUST_CHECK tbt_status members_survey(struct result_members *members, const char *only,
                                         bool is_loose);
void members_forget(struct result_members *members);

/* Calls the unread files of these roles sound. */
void members_mark_read(struct result_members *members, unsigned roles);

/* Calls the file damaged or missing. One that is not yet listed gets `role`. */
void members_mark_faulty(struct result_members *members, const char *path, enum member_role role);

/* Whether a file or recording of this name is listed, packed or not. */
bool members_have_name(const struct result_members *members, const char *name);

/* Whether a file of these roles is damaged or missing. */
bool members_have_fault(const struct result_members *members, unsigned roles);

/* A pattern that stands for raw files whose names are not known. */
const char *members_lost_raw_files(const struct result_members *members);

/* Adds them to the summary's list "files". */
void members_report(const struct result_members *members);

#endif
