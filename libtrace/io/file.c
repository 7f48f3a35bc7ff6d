/* Careful calls on file descriptors. */
#include "libtrace/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

int file_open_regular(const char *path)
{
    /* Merely opening a device can have effects, so look first; then again, in case of a race. */
    struct stat file;
    if (stat(path, &file) != 0)
        return -1;
    if (S_ISREG(file.st_mode)) {
        int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (descriptor < 0 || (fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode)))
            return descriptor;
        close(descriptor);
    }
    errno = EINVAL;
    return -1;
}

bool file_write(int descriptor, struct bytes bytes)
{
    while (bytes.length) {
        ssize_t written = write(descriptor, bytes.data, bytes.length);
        if (written >= 0)
            bytes = bytes_after(bytes, (size_t)written);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool file_write_at(int descriptor, struct bytes bytes, uint64_t offset)
{
    while (bytes.length) {
        ssize_t written = pwrite(descriptor, bytes.data, bytes.length, (off_t)offset);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            bytes = bytes_after(bytes, (size_t)written);
            offset += (uint64_t)written;
        }
    }
    return true;
}

bool file_read_at(int descriptor, void *data, size_t length, uint64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t count =
            pread(descriptor, (char *)data + done, length - done, (off_t)(offset + done));
        if (count == 0)
            errno = EIO;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}
