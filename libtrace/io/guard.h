/* The one place that decides whether a path may be written, replaced or deleted. Nothing else in
 * the library creates, renames or removes a file.
 *
 * Files are told apart by device and inode, so that no spelling or link gets around a rule. */
#ifndef LIBTRACE_IO_GUARD_H
#define LIBTRACE_IO_GUARD_H

#include "libtrace/session/session.h"

#define STANDARD_OUTPUT_NAME "standard output"

static inline bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* Fails if `path` leads to an input, to the report or its place, or to the output of another job
 * that shares the files. */
TBT_MUST_CHECK tbt_status guard_check_path(tbt_session *session, const char *path);

/* Also fails if something is there, unless the session may overwrite. */
TBT_MUST_CHECK tbt_status guard_check_replaceable(tbt_session *session, const char *path);

/* The first check, for the file behind a descriptor that the job was given. */
TBT_MUST_CHECK tbt_status guard_check_stream(tbt_session *session, const char *name,
                                             const struct stat *file);

/* Whether the path leads to a descriptor, pipe or device, which is added to and never replaced. */
bool guard_is_stream(const char *path);

/* Opens such a path. "-" is standard output. Gives -1 and errno on failure. */
int guard_open_stream(const char *path);

/* Creates a file that was not there, and locks it for as long as it is open. -1 and errno. */
int guard_create(const tbt_session *session, const char *path);

/* Makes a file with this content that only its owner may read. It appears whole, and one that is
 * there by then stays. */
TBT_MUST_CHECK tbt_status guard_create_private(tbt_session *session, const char *path,
                                               struct bytes content);

/* Opens a regular file for reading and appending, or makes it for its owner alone. Check its
 * content before adding to it. -1 and errno. */
int guard_open_private(const char *path);

/* Creates a file from a pattern for mkstemp, and takes its name away. -1 and errno. */
int guard_create_nameless(char *pattern);

/* Opens the report for appending. The first call empties it, so check its content before. */
TBT_MUST_CHECK tbt_status guard_open_report(tbt_session *session, int *descriptor);

/* Gives its final name to `own`, a file that the job made at `from`. */
TBT_MUST_CHECK tbt_status guard_publish(tbt_session *session, const char *from,
                                        const struct stat *own, const char *to, bool may_replace);

/* Removes a file that an earlier job is known to have written, if it is still at `path`. */
TBT_MUST_CHECK tbt_status guard_remove_earlier(tbt_session *session, const char *path,
                                               const struct stat *file);

/* Removes a file or empty directory that this job made, if it is still at `path`. It needs no
 * memory, and works after a failure. */
void guard_remove_own(const char *path, const struct stat *own);

/* Makes a directory that whoever may read the outputs may enter. False and errno. */
bool guard_make_directory(const tbt_session *session, const char *path);

#endif
