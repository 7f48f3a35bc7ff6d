/* Syncing in the background. */
#include "libtrace/io/syncer.h"

#include <errno.h>
#include <unistd.h>

#include "libtrace/base/limits.h"

enum {
    SYNC_STEP = 8 * MIB
};

static void sync_file(void *job)
{
    struct syncer *syncer = job;
    /* EINVAL is a file system that has no such thing. */
    if (fsync(syncer->descriptor) != 0 && errno != EINVAL)
        syncer->error = errno;
}

static bool collect(struct syncer *syncer)
{
    if (syncer->workers)
        workers_collect(syncer->workers);
    errno = syncer->error;
    return syncer->error == 0;
}

bool syncer_notice(struct syncer *syncer, int descriptor, uint64_t size)
{
    if (size - syncer->size < SYNC_STEP || (syncer->workers && workers_are_busy(syncer->workers)))
        return true;
    if (!collect(syncer))
        return false;
    if (!syncer->workers && !(syncer->workers = workers_new(1, sync_file))) {
        errno = ENOMEM;
        return false;
    }
    syncer->descriptor = descriptor;
    syncer->size = size;
    workers_submit(syncer->workers, syncer);
    return true;
}

bool syncer_finish(struct syncer *syncer, int descriptor)
{
    if (!collect(syncer))
        return false;
    syncer->descriptor = descriptor;
    sync_file(syncer);
    return collect(syncer);
}

void syncer_release(struct syncer *syncer)
{
    workers_free(syncer->workers);
    syncer->workers = NULL;
}
