/* Listing the files of a result directory. */
#ifndef LIBTRACE_IO_DIRECTORY_H
#define LIBTRACE_IO_DIRECTORY_H

#include "libtrace/session/session.h"

struct listed_file {
    const char *path; /* starts with the directory's; lives as long as the session */
    uint64_t size;
    const char *obstacle; /* why it cannot be read, as a clause; NULL if it can */
};

struct listing {
    ARRAY(struct listed_file) files;
};

/* Adds all but directories, down to `depth` levels below `path`, in the order of their names'
 * bytes. A directory that cannot be read is listed with an obstacle. Links to directories are
 * followed only from `path` itself, and not into a further link, so every walk ends. */
TBT_MUST_CHECK tbt_status directory_list(tbt_session *session, const char *path, unsigned depth,
                                         struct listing *listing);

/* "path/name", which lives as long as the session. */
const char *directory_join(tbt_session *session, const char *path, const char *name);

/* These need no session, so that a bid can call them. The second asks `accept` about the
 * name of each entry of the subdirectory `name`, which may be ".". They change errno only if
 * handles or memory ran out, so clear it before, and call file_fail_if_exhausted after. */
bool directory_has(const char *path, const char *name);
bool directory_any(const char *path, const char *name, bool (*accept)(const char *entry));

/* What follows the last slash. */
const char *path_base_name(const char *path);

/* Whether the path has this lower-case ending, in either case. */
bool path_has_ending(const char *path, const char *ending);

#endif
