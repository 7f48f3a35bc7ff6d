/* Writes one buffer to a file on another thread while the next is being filled. */
#ifndef LIBTRACE_IO_WRITE_BEHIND_H
#define LIBTRACE_IO_WRITE_BEHIND_H

#include "libtrace/base/buffer.h"
#include "libtrace/base/workers.h"

/* Zero it before first use. */
struct write_behind {
    struct workers *workers;
    struct buffer bytes;
    int descriptor;
    int error; /* of the first write that failed */
};

/* Takes over the buffer's content, and leaves it empty. This and the next are false, with the cause
 * in errno, once a write has failed. */
bool write_behind_put(struct write_behind *behind, int descriptor, struct buffer *buffer);

/* Returns when all has been written. */
bool write_behind_wait(struct write_behind *behind);

/* Waits too. Call it before the file is closed. */
void write_behind_release(struct write_behind *behind);

#endif
