/* The spool. Its file never outlives the process, so it holds batches as they are in memory. */
#include "libtrace/io/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include "libtrace/io/file.h"
#include "libtrace/io/temporary.h"

struct shape {
    size_t samples;
    size_t records;
    size_t nodes;
    size_t frames;
    size_t mappings;
    size_t counters;
    size_t bytes;
    size_t flags;
};

struct part {
    void *data;
    size_t length;
};

enum {
    PART_COUNT = 7
};

struct parts {
    struct part of[PART_COUNT];
};

#define PART_OF(array)                                         \
    {                                                          \
        (array)->items, (array)->count *ARRAY_ITEM_SIZE(array) \
    }

static struct parts parts_of(const tbt_batch *batch)
{
    return (struct parts){{PART_OF(&batch->samples),
                           PART_OF(&batch->records),
                           PART_OF(&batch->nodes),
                           PART_OF(&batch->frames),
                           PART_OF(&batch->mappings),
                           PART_OF(&batch->counters),
                           {batch->bytes.data, batch->bytes.length}}};
}

static struct shape shape_of(const tbt_batch *batch)
{
    return (struct shape){batch->samples.count, batch->records.count,  batch->nodes.count,
                          batch->frames.count,  batch->mappings.count, batch->counters.count,
                          batch->bytes.length,  batch->flags};
}

static tbt_status new_batch_shaped(tbt_session *session, const struct shape *shape,
                                   tbt_batch **made)
{
    tbt_batch *batch = *made = tbt_batch_new(session);
    if (!batch)
        return session_out_of_memory(session);
    batch->flags = (unsigned)shape->flags;
    buffer_put_zeros(&batch->bytes, shape->bytes);
    if (ARRAY_EXTEND_TO(&batch->samples, shape->samples) &&
        ARRAY_EXTEND_TO(&batch->records, shape->records) &&
        ARRAY_EXTEND_TO(&batch->nodes, shape->nodes) &&
        ARRAY_EXTEND_TO(&batch->frames, shape->frames) &&
        ARRAY_EXTEND_TO(&batch->mappings, shape->mappings) &&
        ARRAY_EXTEND_TO(&batch->counters, shape->counters) && !batch_failed(batch))
        return TBT_OK;
    return session_out_of_memory(session);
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
    if (spool->has_file)
        close(spool->descriptor);
    spool_init(spool, spool->session, spool->budget);
}

static tbt_status append(struct spool *spool, struct bytes bytes)
{
    if (!file_write_at(spool->descriptor, bytes, spool->file_size))
        return temporary_fail(spool->session);
    spool->file_size += bytes.length;
    return TBT_OK;
}

static tbt_status store(struct spool *spool, const tbt_batch *batch)
{
    if (!spool->has_file)
        TRY(temporary_open(spool->session, &spool->descriptor));
    spool->has_file = true;
    spool->in_file++;
    struct shape shape = shape_of(batch);
    TRY(append(spool, bytes_of(&shape, sizeof shape)));
    struct parts parts = parts_of(batch);
    for (size_t i = 0; i < PART_COUNT; i++)
        TRY(append(spool, bytes_of(parts.of[i].data, parts.of[i].length)));
    return TBT_OK;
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
    tbt_status status = store(spool, batch);
    entry->length = spool->file_size - entry->offset;
    tbt_batch_free(batch);
    return status;
}

static tbt_status load(struct spool *spool, uint64_t offset, tbt_batch **batch)
{
    struct shape shape;
    if (!file_read_at(spool->descriptor, &shape, sizeof shape, offset))
        return temporary_fail(spool->session);
    offset += sizeof shape;
    TRY(new_batch_shaped(spool->session, &shape, batch));
    struct parts parts = parts_of(*batch);
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (!file_read_at(spool->descriptor, parts.of[i].data, parts.of[i].length, offset))
            return temporary_fail(spool->session);
        offset += parts.of[i].length;
    }
    return TBT_OK;
}

static tbt_status duplicate(const tbt_batch *original, tbt_batch **batch)
{
    struct shape shape = shape_of(original);
    TRY(new_batch_shaped(original->session, &shape, batch));
    struct parts from = parts_of(original);
    struct parts to = parts_of(*batch);
    for (size_t i = 0; i < PART_COUNT; i++) {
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
