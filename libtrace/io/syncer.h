/* Syncs a growing file on another thread, so that the final sync finds little to wait for.
 * Only a real sync does that: starting the write-back leaves it all in the disk's own cache. */
#ifndef LIBTRACE_IO_SYNCER_H
#define LIBTRACE_IO_SYNCER_H

#include <stdint.h>

#include "libtrace/base/workers.h"

/* Zero it before first use. */
struct syncer {
    struct workers *workers;
    uint64_t size; /* of the file, when the last sync began */
    int descriptor;
    int error; /* of the first sync that failed */
};

/* Says that the file has grown to `size`. This and the next are false, with the cause in errno,
 * once a sync has failed: the kernel tells that only once. */
bool syncer_notice(struct syncer *syncer, int descriptor, uint64_t size);

/* Returns when all of the file is on the disk. */
bool syncer_finish(struct syncer *syncer, int descriptor);

/* Call it before the file is closed. */
void syncer_release(struct syncer *syncer);

#endif
