/* Takes a growing file to the disk on other threads. One writes a buffer while the next is being
 * filled. Another syncs now and then, so that the final sync finds little to wait for. Only a real
 * sync does that: starting the write-back leaves it all in the disk's own cache. */
#ifndef LIBTRACE_IO_WRITE_BEHIND_H
#define LIBTRACE_IO_WRITE_BEHIND_H

#include "libtrace/base/buffer.h"
#include "libtrace/base/workers.h"

/* A thread that does one thing to the file, again and again. */
struct file_chore {
    struct workers *workers; /* NULL until first needed */
    int descriptor;
    struct buffer bytes; /* to write */
    int error;           /* the errno of its failure, kept since the kernel tells that only once */
};

/* Zero it before first use. */
struct write_behind {
    struct file_chore writing;
    struct file_chore syncing;
    uint64_t synced_size; /* of the file, when the last sync began */
};

/* Takes over the buffer's content, which brings the file to `size`, and leaves the buffer empty.
 * This and the next two are false, with the cause in errno, after a failure. */
bool write_behind_put(struct write_behind *behind, int descriptor, struct buffer *buffer,
                      uint64_t size);

/* Returns when all has been written. */
bool write_behind_wait(struct write_behind *behind);

/* Returns when all of the file is on the disk, whoever wrote it. */
bool write_behind_sync(struct write_behind *behind, int descriptor);

/* Waits for the writing too. Call it before the file is closed. */
void write_behind_release(struct write_behind *behind);

#endif
