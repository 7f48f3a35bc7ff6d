/* Writing and syncing in the background. */
#include "libtrace/io/write_behind.h"

#include <errno.h>
#include <unistd.h>

#include "libtrace/base/limits.h"
#include "libtrace/io/file.h"

enum {
    SYNC_STEP = 8 * MIB
};

static void write_bytes(void *job)
{
    struct file_chore *chore = job;
    if (!file_write(chore->descriptor, buffer_bytes(&chore->bytes)))
        chore->error = errno;
}

static void sync_file(void *job)
{
    struct file_chore *chore = job;
    /* EINVAL comes from a file system that cannot sync. */
    if (fsync(chore->descriptor) != 0 && errno != EINVAL)
        chore->error = errno;
}

static bool await_chore(struct file_chore *chore)
{
    if (chore->workers)
        workers_collect(chore->workers);
    errno = chore->error;
    return chore->error == 0;
}

static bool start_chore(struct file_chore *chore, void (*work)(void *job), int descriptor)
{
    if (!chore->workers && !(chore->workers = workers_new(1, work))) {
        errno = ENOMEM;
        return false;
    }
    chore->descriptor = descriptor;
    workers_submit(chore->workers, chore);
    return true;
}

/* A sync that is still running is left alone, so that a slow disk does not hold up the writing. */
static bool sync_if_due(struct write_behind *behind, int descriptor, uint64_t size)
{
    struct file_chore *syncing = &behind->syncing;
    if (size - behind->synced_size < SYNC_STEP ||
        (syncing->workers && workers_are_busy(syncing->workers)))
        return true;
    behind->synced_size = size;
    return await_chore(syncing) && start_chore(syncing, sync_file, descriptor);
}

bool write_behind_put(struct write_behind *behind, int descriptor, struct buffer *buffer,
                      uint64_t size)
{
    struct file_chore *writing = &behind->writing;
    if (!await_chore(writing))
        return false;
    struct buffer spare = {
        .data = writing->bytes.data, .capacity = writing->bytes.capacity, .order = buffer->order};
    writing->bytes = *buffer;
    *buffer = spare;
    return start_chore(writing, write_bytes, descriptor) && sync_if_due(behind, descriptor, size);
}

bool write_behind_wait(struct write_behind *behind)
{
    return await_chore(&behind->writing);
}

bool write_behind_sync(struct write_behind *behind, int descriptor)
{
    struct file_chore *syncing = &behind->syncing;
    if (!await_chore(&behind->writing) || !await_chore(syncing))
        return false;
    syncing->descriptor = descriptor;
    sync_file(syncing);
    return await_chore(syncing);
}

void write_behind_release(struct write_behind *behind)
{
    await_chore(&behind->writing);
    workers_free(behind->writing.workers);
    workers_free(behind->syncing.workers);
    buffer_release(&behind->writing.bytes);
    *behind = (struct write_behind){0};
}
