/* Writing in the background. */
#include "libtrace/io/write_behind.h"

#include <errno.h>

#include "libtrace/io/file.h"

static void write_bytes(void *job)
{
    struct write_behind *behind = job;
    if (!file_write(behind->descriptor, buffer_bytes(&behind->bytes)))
        behind->error = errno;
}

bool write_behind_put(struct write_behind *behind, int descriptor, struct buffer *buffer)
{
    if (!write_behind_wait(behind))
        return false;
    if (!behind->workers && !(behind->workers = workers_new(1, write_bytes))) {
        errno = ENOMEM;
        return false;
    }
    struct buffer spare = {
        .data = behind->bytes.data, .capacity = behind->bytes.capacity, .order = buffer->order};
    behind->bytes = *buffer;
    behind->descriptor = descriptor;
    *buffer = spare;
    workers_submit(behind->workers, behind);
    return true;
}

bool write_behind_wait(struct write_behind *behind)
{
    if (behind->workers)
        workers_collect(behind->workers);
    errno = behind->error;
    return behind->error == 0;
}

void write_behind_release(struct write_behind *behind)
{
    write_behind_wait(behind);
    workers_free(behind->workers);
    buffer_release(&behind->bytes);
    behind->workers = NULL;
}
