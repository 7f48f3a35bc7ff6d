/* The files of user-mode sampling in a data folder:
 *
 *     PARENT-PID.N.trace           a process
 *     PARENT-PID.N-TID.M.th        one of its threads
 *     PARENT-PID.N-TID.M.th.aux    that thread's samples */
#ifndef FORMATS_VTUNE_TRACE_FILES_H
#define FORMATS_VTUNE_TRACE_FILES_H

#include "libtrace/io/directory.h"
#include "libtrace/model/catalog.h"

/* In the order in which they are read. */
enum trace_file_role {
    ROLE_PROCESS,
    ROLE_THREAD,
    ROLE_SAMPLES,
};

struct vtune_member {
    struct listed_file file;
    enum trace_file_role role;
    uint32_t pid;
    size_t process_length; /* of the start of the path that a process's files share */
    size_t thread_length;  /* likewise a thread's; for a process, the same as the former */
};

struct vtune_members {
    ARRAY(struct vtune_member) of;
};

bool vtune_is_member(const char *path);

/* Lists those in the directory and in its data.N folders: each process, followed by its threads. */
TBT_MUST_CHECK tbt_status vtune_list_members(tbt_session *session, const char *path,
                                             struct vtune_members *members);

bool members_share_process(const struct vtune_member *one, const struct vtune_member *other);
bool members_share_thread(const struct vtune_member *one, const struct vtune_member *other);

/* The catalog's string for the path of the member's sibling with this role. */
uint32_t member_sibling(struct catalog *catalog, const struct vtune_member *member,
                        enum trace_file_role role);

#endif
