/* The spool. Its file never outlives the process, so it holds batches as they are in memory. */
#include "libtrace/io/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include "libtrace/base/workers.h"
#include "libtrace/io/file.h"
#include "libtrace/io/temporary.h"

/* The arrays, and then the bytes. */
enum {
    STRETCH_COUNT = BATCH_ARRAY_COUNT + 1
};

struct batch_extent {
    size_t counts[STRETCH_COUNT];
    size_t flags;
};

struct stretches {
    struct {
        void *data;
        size_t length;
    } of[STRETCH_COUNT];
};

/* Writes one batch while the caller makes the next. */
struct spool_scribe {
    struct workers *workers;
    tbt_batch *batch;
    int descriptor;
    uint64_t offset;
    int error;
};

static struct stretches stretches_of(const tbt_batch *batch)
{
#define STRETCH(type, name, blanks) {batch->name.items, batch->name.count * sizeof(type)},
    return (struct stretches){{BATCH_ARRAYS(STRETCH){batch->bytes.data, batch->bytes.length}}};
}

static struct batch_extent extent_of(const tbt_batch *batch)
{
#define COUNT(type, name, blanks) batch->name.count,
    return (struct batch_extent){{BATCH_ARRAYS(COUNT) batch->bytes.length}, batch->flags};
}

static tbt_status new_batch_of(tbt_session *session, const struct batch_extent *extent,
                               tbt_batch **made)
{
    tbt_batch *batch = *made = tbt_batch_new(session);
    if (!batch)
        return session_out_of_memory(session);
    batch->flags = (unsigned)extent->flags;
    buffer_put_zeros(&batch->bytes, extent->counts[BATCH_ARRAY_COUNT]);
#define EXTEND(type, name, blanks) \
    batch->failed |= !ARRAY_EXTEND_TO(&batch->name, extent->counts[BATCH_ARRAY_##name]);
    BATCH_ARRAYS(EXTEND)
    return batch_failed(batch) ? session_out_of_memory(session) : TBT_OK;
}

void spool_init(struct spool *spool, tbt_session *session, size_t budget)
{
    *spool = (struct spool){.session = session, .budget = budget};
}

void spool_release(struct spool *spool)
{
    ARRAY_EACH(entry, &spool->entries)
        tbt_batch_free(entry->batch);
    ARRAY_RELEASE(&spool->entries);
    if (spool->scribe) {
        workers_free(spool->scribe->workers);
        tbt_batch_free(spool->scribe->batch);
        free(spool->scribe);
    }
    if (spool->has_file)
        close(spool->descriptor);
    spool_init(spool, spool->session, spool->budget);
}

static void write_batch(void *job)
{
    struct spool_scribe *scribe = job;
    struct batch_extent extent = extent_of(scribe->batch);
    struct stretches stretches = stretches_of(scribe->batch);
    bool is_written =
        file_write_at(scribe->descriptor, bytes_of(&extent, sizeof extent), scribe->offset);
    uint64_t offset = scribe->offset + sizeof extent;
    for (size_t i = 0; i < STRETCH_COUNT && is_written; offset += stretches.of[i++].length)
        is_written = file_write_at(scribe->descriptor,
                                   bytes_of(stretches.of[i].data, stretches.of[i].length), offset);
    scribe->error = is_written ? 0 : errno;
}

static tbt_status await_scribe(struct spool *spool)
{
    struct spool_scribe *scribe = workers_collect(spool->scribe->workers);
    if (!scribe)
        return TBT_OK;
    tbt_batch_free(scribe->batch);
    scribe->batch = NULL;
    errno = scribe->error;
    return scribe->error ? temporary_fail(spool->session) : TBT_OK;
}

static tbt_status prepare_file(struct spool *spool)
{
    if (!spool->has_file)
        TRY(temporary_open(spool->session, &spool->descriptor));
    spool->has_file = true;
    if (!spool->scribe)
        spool->scribe = calloc(1, sizeof *spool->scribe);
    if (spool->scribe && !spool->scribe->workers)
        spool->scribe->workers = workers_new(spool->session->settings.threads > 1, write_batch);
    return spool->scribe && spool->scribe->workers ? await_scribe(spool)
                                                   : session_out_of_memory(spool->session);
}

/* Takes over the batch. */
static void store(struct spool *spool, tbt_batch *batch)
{
    struct spool_scribe *scribe = spool->scribe;
    *scribe = (struct spool_scribe){scribe->workers, batch, spool->descriptor, spool->file_size, 0};
    struct stretches stretches = stretches_of(batch);
    spool->file_size += sizeof(struct batch_extent);
    for (size_t i = 0; i < STRETCH_COUNT; i++)
        spool->file_size += stretches.of[i].length;
    spool->in_file++;
    workers_submit(scribe->workers, scribe);
}

tbt_status spool_put(struct spool *spool, tbt_batch *batch)
{
    if (batch_failed(batch) || !ARRAY_RESERVE(&spool->entries, 1)) {
        tbt_batch_free(batch);
        return session_out_of_memory(spool->session);
    }
    struct spooled_batch *entry = &spool->entries.items[spool->entries.count++];
    *entry = (struct spooled_batch){.offset = spool->file_size, .time = batch_time_range(batch)};
    spool->held++;
    if (spool->memory + batch_size(batch) <= spool->budget) {
        entry->batch = batch;
        entry->memory = batch_size(batch);
        spool->memory += entry->memory;
        return TBT_OK;
    }
    tbt_status status = prepare_file(spool);
    if (status == TBT_OK)
        store(spool, batch);
    else
        tbt_batch_free(batch);
    entry->length = spool->file_size - entry->offset;
    return status;
}

static tbt_status load(struct spool *spool, uint64_t offset, tbt_batch **batch)
{
    TRY(prepare_file(spool));
    struct batch_extent extent;
    if (!file_read_at(spool->descriptor, &extent, sizeof extent, offset))
        return temporary_fail(spool->session);
    offset += sizeof extent;
    TRY(new_batch_of(spool->session, &extent, batch));
    struct stretches stretches = stretches_of(*batch);
    for (size_t i = 0; i < STRETCH_COUNT; i++) {
        if (!file_read_at(spool->descriptor, stretches.of[i].data, stretches.of[i].length, offset))
            return temporary_fail(spool->session);
        offset += stretches.of[i].length;
    }
    return TBT_OK;
}

static tbt_status duplicate(const tbt_batch *original, tbt_batch **batch)
{
    struct batch_extent extent = extent_of(original);
    TRY(new_batch_of(original->session, &extent, batch));
    struct stretches from = stretches_of(original);
    struct stretches to = stretches_of(*batch);
    for (size_t i = 0; i < STRETCH_COUNT; i++) {
        if (from.of[i].length)
            memcpy(to.of[i].data, from.of[i].data, from.of[i].length);
    }
    return TBT_OK;
}

tbt_status spool_copy(struct spool *spool, size_t number, tbt_batch **batch)
{
    const struct spooled_batch *entry = &spool->entries.items[number];
    *batch = NULL;
    tbt_status status =
        entry->batch ? duplicate(entry->batch, batch) : load(spool, entry->offset, batch);
    if (status != TBT_OK) {
        tbt_batch_free(*batch);
        *batch = NULL;
    }
    return status;
}

tbt_status spool_take(struct spool *spool, size_t number, tbt_batch **batch)
{
    struct spooled_batch *entry = &spool->entries.items[number];
    if (entry->batch) {
        *batch = entry->batch;
        entry->batch = NULL;
        spool->memory -= entry->memory;
    } else {
        TRY(spool_copy(spool, number, batch));
        /* Where the file system cannot give the room back, it comes back at the end. */
        fallocate(spool->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)entry->offset, (off_t)entry->length);
        if (--spool->in_file == 0)
            spool->file_size = 0;
    }
    if (--spool->held == 0)
        spool->entries.count = 0;
    return TBT_OK;
}
