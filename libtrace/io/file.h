/* Careful calls on file descriptors. Those that return bool leave the cause in errno. */
#ifndef LIBTRACE_IO_FILE_H
#define LIBTRACE_IO_FILE_H

#include "libtrace/pipeline/session.h"

/* Opens a path that came from an input. Anything but a regular file gives -1, without blocking. */
int file_open_regular(const char *path);

/* A file under $TMPDIR that has no name. */
tbt_status file_open_temporary(tbt_session *session, int *descriptor);
tbt_status file_fail_temporary(tbt_session *session);

bool file_write(int descriptor, struct bytes bytes);
bool file_write_at(int descriptor, struct bytes bytes, uint64_t offset);
bool file_read_at(int descriptor, void *data, size_t length, uint64_t offset);

#endif
