/* Careful calls on file descriptors. Those that return bool leave the cause in errno. */
#ifndef LIBTRACE_IO_FILE_H
#define LIBTRACE_IO_FILE_H

#include "libtrace/session/session.h"

/* Opens a path that came from an input. Anything but a regular file gives -1, without blocking. */
int file_open_regular(const char *path);

/* Whether an errno says that handles or memory ran out, and so says nothing about the file. */
static inline bool file_is_exhaustion(int error)
{
    return error == EMFILE || error == ENFILE || error == ENOMEM;
}

/* Call this before doing without a file that could not be opened. */
static inline tbt_status file_fail_if_exhausted(tbt_session *session, const char *name)
{
    return file_is_exhaustion(errno) ? session_fail_errno(session, name, "open") : TBT_OK;
}

/* In nanoseconds since 1970. */
static inline uint64_t file_date(struct timespec time)
{
    return time.tv_sec < 0 ? 0 : (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

bool file_write(int descriptor, struct bytes bytes);
bool file_write_at(int descriptor, struct bytes bytes, uint64_t offset);
bool file_read_at(int descriptor, void *data, size_t length, uint64_t offset);

#endif
