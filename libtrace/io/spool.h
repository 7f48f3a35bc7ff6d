/* Keeps batches for later: in memory up to a budget, and in a temporary file past it. */
#ifndef LIBTRACE_IO_SPOOL_H
#define LIBTRACE_IO_SPOOL_H

#include "libtrace/model/batch.h"

struct spooled_batch {
    tbt_batch *batch; /* NULL when it is in the file, or has been taken */
    size_t memory;
    uint64_t offset; /* in the file */
    uint64_t length;
    struct time_range time; /* of its samples */
};

/* Batches are numbered from 0 in the order in which they were put. */
struct spool {
    tbt_session *session;
    ARRAY(struct spooled_batch) entries;
    size_t held; /* entries not yet taken */
    size_t budget;
    size_t memory;
    int descriptor;
    bool has_file;
    uint64_t file_size;
    size_t in_file;
    struct spool_scribe *scribe;
};

void spool_init(struct spool *spool, tbt_session *session, size_t budget);

/* Also takes a zeroed spool. */
void spool_release(struct spool *spool);

/* Takes over the batch, even when it fails. */
TBT_MUST_CHECK tbt_status spool_put(struct spool *spool, tbt_batch *batch);

/* Hands a batch over, once. When none is left, numbering starts again. */
TBT_MUST_CHECK tbt_status spool_take(struct spool *spool, size_t number, tbt_batch **batch);

/* Gives a copy, so that the batch can be read again. */
TBT_MUST_CHECK tbt_status spool_copy(struct spool *spool, size_t number, tbt_batch **batch);

#endif
