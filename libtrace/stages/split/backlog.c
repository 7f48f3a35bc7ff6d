/* A backlog is a list of batches in the spool. Inside, items are numbered from the very first. */
#include "libtrace/stages/split/backlog.h"

#include "libtrace/stages/watermarks.h"

struct backlog_piece {
    uint64_t first;
    uint64_t end;
    size_t spooled;
};

/* The items that may belong to a run. */
struct backlog_run {
    uint32_t run;
    uint64_t first;
    uint64_t end;
};

void backlog_release(struct backlog *backlog)
{
    ARRAY_RELEASE(&backlog->pieces);
    ARRAY_RELEASE(&backlog->runs);
    tbt_batch_free(backlog->open);
    backlog->open = NULL;
}

tbt_status backlog_open(struct backlog *backlog, tbt_batch **batch)
{
    if (!backlog->open)
        backlog->open = tbt_batch_new(backlog->spool->session);
    *batch = backlog->open;
    return *batch ? TBT_OK : session_out_of_memory(backlog->spool->session);
}

static bool note_run(struct backlog *backlog, uint32_t run, uint64_t item)
{
    for (size_t i = backlog->runs.count; i-- > 0;) {
        if (backlog->runs.items[i].run == run) {
            backlog->runs.items[i].end = item + 1;
            return true;
        }
    }
    return !run || ARRAY_PUSH(&backlog->runs, (struct backlog_run){run, item, item + 1});
}

void backlog_copy(struct backlog *backlog, struct copier *copier, struct batch_place place)
{
    const tbt_batch *from = copier->from;
    uint32_t run;
    if (batch_place_at_record(from, place)) {
        run = from->records.items[place.record].run;
    } else {
        run = catalog_event(from->session->catalog, from->samples.items[place.sample].event)->run;
        backlog->last_sample = backlog->count;
    }
    backlog->open->failed |= !note_run(backlog, run, backlog->dropped + backlog->count++);
    copier_copy_next(copier, &place);
}

tbt_status backlog_seal(struct backlog *backlog)
{
    tbt_batch *batch = backlog->open;
    if (!batch)
        return TBT_OK;
    backlog->open = NULL;
    uint64_t end = backlog->dropped + backlog->count;
    struct backlog_piece piece = {end - batch->samples.count - batch->records.count, end,
                                  backlog->spool->entries.count};
    batch->failed |= !ARRAY_PUSH(&backlog->pieces, piece);
    return spool_put(backlog->spool, batch);
}

static tbt_status write_and_free(tbt_writer *writer, tbt_batch *batch)
{
    batch->flags |= BATCH_DETACHED;
    watermarks_append(batch);
    tbt_status status = tbt_writer_write(writer, batch);
    tbt_batch_free(batch);
    return status;
}

/* A copy has only the mappings that its own samples use. NULL when out of memory. */
static tbt_batch *copy_items(const tbt_batch *from, uint64_t first, uint64_t end)
{
    tbt_batch *to = tbt_batch_new(from->session);
    if (!to)
        return NULL;
    struct copier copier = {0};
    copier_begin(&copier, from, to);
    struct batch_place place = {0};
    for (uint64_t item = 0; item < end; item++) {
        if (item >= first)
            copier_copy_next(&copier, &place);
        else
            place = batch_place_after(from, place);
    }
    copier_release(&copier);
    return to;
}

static tbt_status write_piece(struct backlog *backlog, const struct backlog_piece *piece,
                              uint64_t first, uint64_t end, tbt_writer *writer)
{
    tbt_batch *batch;
    TRY(spool_copy(backlog->spool, piece->spooled, &batch));
    if (first <= piece->first && end >= piece->end)
        return write_and_free(writer, batch);
    tbt_batch *some = copy_items(batch, MAX(first, piece->first) - piece->first,
                                 MIN(end, piece->end) - piece->first);
    tbt_batch_free(batch);
    return some ? write_and_free(writer, some) : session_out_of_memory(writer->session);
}

tbt_status backlog_write(struct backlog *backlog, uint64_t first, uint64_t end, tbt_writer *writer)
{
    first += backlog->dropped;
    end += backlog->dropped;
    tbt_batch *announcements = tbt_batch_new(writer->session);
    if (!announcements)
        return session_out_of_memory(writer->session);
    ARRAY_EACH(run, &backlog->runs) {
        if (run->first < end && run->end > first)
            batch_announce_run(announcements, run->run);
    }
    TRY(write_and_free(writer, announcements));
    ARRAY_EACH(piece, &backlog->pieces) {
        if (piece->first < end && piece->end > first)
            TRY(write_piece(backlog, piece, first, end, writer));
    }
    return TBT_OK;
}

tbt_status backlog_drop(struct backlog *backlog, uint64_t count)
{
    backlog->dropped += count;
    backlog->count -= count;
    backlog->last_sample -= MIN(count, backlog->last_sample);
    size_t done = 0;
    for (; done < backlog->pieces.count && backlog->pieces.items[done].end <= backlog->dropped;
         done++) {
        tbt_batch *batch;
        TRY(spool_take(backlog->spool, backlog->pieces.items[done].spooled, &batch));
        tbt_batch_free(batch);
    }
    ARRAY_REMOVE(&backlog->pieces, 0, done);
    return TBT_OK;
}
