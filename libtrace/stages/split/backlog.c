/* A backlog is a list of batches in the spool. Inside, items are numbered from the very first. */
#include "libtrace/stages/split/backlog.h"

#include "libtrace/model/timeline.h"
#include "libtrace/stages/split/overlaps.h"
#include "libtrace/stages/timeline/timed_pieces.h"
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

struct backlog backlog_new(struct spool *spool, const struct heritage *heritage,
                           struct basis_store *bases)
{
    return (struct backlog){
        .spool = spool, .bases = bases, .heritage = heritage, .cutter.room = heritage->room};
}

void backlog_release(struct backlog *backlog)
{
    ARRAY_RELEASE(&backlog->pieces);
    ARRAY_RELEASE(&backlog->runs);
    cutter_release(&backlog->cutter);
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
        if (record_is_timed_piece(from, &from->records.items[place.record]))
            backlog->last_sample = backlog->count;
    } else {
        run = catalog_event(from->session->catalog, from->samples.items[place.sample].event)->run;
        backlog->last_sample = backlog->count;
        backlog->has_timeline |= (from->flags & BATCH_TIMELINE) != 0;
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

/* The piece's items from `first` up to `end`, which are numbered from the very first. */
static tbt_status load_items(struct backlog *backlog, const struct backlog_piece *piece,
                             uint64_t first, uint64_t end, tbt_batch **batch)
{
    TRY(spool_copy(backlog->spool, piece->spooled, batch));
    if (first <= piece->first && end >= piece->end)
        return TBT_OK;
    tbt_batch *all = *batch;
    *batch = copy_items(all, MAX(first, piece->first) - piece->first,
                        MIN(end, piece->end) - piece->first);
    tbt_batch_free(all);
    return *batch ? TBT_OK : session_out_of_memory(backlog->spool->session);
}

/* The time of the last row or timed piece before `end`, or else that of the previous cut. */
static tbt_status find_cut_time(struct backlog *backlog, uint64_t end, uint64_t *time)
{
    *time = ABSENT;
    for (size_t i = backlog->pieces.count; i-- > 0 && *time == ABSENT;) {
        tbt_batch *batch;
        if (backlog->pieces.items[i].first >= end)
            continue;
        TRY(load_items(backlog, &backlog->pieces.items[i], backlog->dropped, end, &batch));
        for (struct batch_place place = {0}; !batch_place_at_end(batch, place);
             place = batch_place_after(batch, place))
            *time = time_of_place(batch, place) == ABSENT ? *time : time_of_place(batch, place);
        tbt_batch_free(batch);
    }
    *time = *time == ABSENT ? backlog->cut_time : *time;
    return TBT_OK;
}

/* Where a part's timeline is cut, and what is open as far as the part has been written. */
struct part_end {
    uint64_t time; /* ABSENT if it is not cut */
    struct cutter cutter;
    struct map bases; /* those that it has been given */
};

static tbt_status write_until(tbt_writer *writer, tbt_batch *batch, struct part_end *end)
{
    if (end->time != ABSENT) {
        batch->failed |= !cutter_follow(&end->cutter, batch, 0, batch->samples.count);
        ARRAY_EACH(row, &batch->samples)
            row_clip_end(batch, row, end->time);
    }
    return write_and_free(writer, batch);
}

static tbt_status write_basis(struct backlog *backlog, struct chunk_source event,
                              struct part_end *end, tbt_writer *writer)
{
    if (event.item == CHUNK_ITEM_NONE || map_get(&end->bases, event.basis, 0))
        return TBT_OK;
    if (!map_set(&end->bases, event.basis, 0, 1))
        return session_out_of_memory(backlog->spool->session);
    for (uint64_t number = 0;; number++) {
        tbt_batch *piece;
        TRY(basis_store_copy(backlog->bases, event.basis, number, &piece));
        if (!piece)
            return TBT_OK;
        TRY(write_and_free(writer, piece));
    }
}

/* What the batch's events of a flight recording need before them. */
static tbt_status write_bases(struct backlog *backlog, const tbt_batch *batch, struct part_end *end,
                              tbt_writer *writer)
{
    if (!backlog->bases->places.entries.count)
        return TBT_OK;
    ARRAY_EACH(record, &batch->records)
        TRY(write_basis(backlog, chunk_source_of_record(batch, record), end, writer));
    ARRAY_EACH(row, &batch->samples)
        TRY(write_basis(backlog, chunk_source_of_row(batch, row), end, writer));
    return TBT_OK;
}

/* A run stays among the backlog's after its items have gone, for the sake of what it has left open.
 */
static void begin_part(struct backlog *backlog, uint64_t first, uint64_t end, tbt_batch *batch)
{
    ARRAY_EACH(run, &backlog->runs) {
        if (run->first < end && (run->end > first || backlog->cutter.open))
            batch_announce_run(batch, run->run);
    }
    if (first == backlog->dropped)
        cutter_restate(&backlog->cutter, backlog->cut_time, true, batch);
}

static bool note_members(const struct backlog *backlog, const tbt_batch *batch,
                         struct members *members)
{
    bool has_room = true;
    ARRAY_EACH(row, &batch->samples)
        has_room &= members_note_row(members, batch, row);
    ARRAY_EACH(record, &batch->records) {
        if (!record_is_timed_piece(batch, record))
            continue;
        struct sample row = timed_piece_row(&backlog->heritage->owners, batch, record);
        has_room &= members_note_row(members, batch, &row);
    }
    return has_room &&
           (!backlog->heritage->frames.frames.count || members_note_frames(members, batch));
}

/* Of the part that has the items up to `end`. */
static tbt_status find_members(struct backlog *backlog, uint64_t end, struct members *members)
{
    bool has_room = !backlog->cutter.open || note_members(backlog, backlog->cutter.open, members);
    ARRAY_EACH(piece, &backlog->pieces) {
        if (piece->first >= end)
            break;
        tbt_batch *batch;
        TRY(load_items(backlog, piece, backlog->dropped, end, &batch));
        has_room &= note_members(backlog, batch, members);
        tbt_batch_free(batch);
    }
    return has_room ? TBT_OK : session_out_of_memory(backlog->spool->session);
}

static tbt_status write_heritage(struct backlog *backlog, uint64_t end, tbt_writer *writer)
{
    tbt_batch *batch = tbt_batch_new(backlog->spool->session);
    if (!batch)
        return session_out_of_memory(backlog->spool->session);
    struct members members = {0};
    tbt_status status =
        heritage_is_selective(backlog->heritage) ? find_members(backlog, end, &members) : TBT_OK;
    heritage_restate(backlog->heritage, &members, batch);
    members_release(&members);
    if (status == TBT_OK && !batch_is_empty(batch))
        return write_and_free(writer, batch);
    tbt_batch_free(batch);
    return status;
}

static tbt_status write_part(struct backlog *backlog, uint64_t first, uint64_t end,
                             struct part_end *part_end, tbt_writer *writer)
{
    tbt_session *session = backlog->spool->session;
    tbt_batch *batch = tbt_batch_new(session);
    if (!batch)
        return session_out_of_memory(session);
    begin_part(backlog, first, end, batch);
    TRY(write_until(writer, batch, part_end));
    ARRAY_EACH(piece, &backlog->pieces) {
        if (piece->first >= end || piece->end <= first)
            continue;
        TRY(load_items(backlog, piece, first, end, &batch));
        tbt_status status = write_bases(backlog, batch, part_end, writer);
        if (status != TBT_OK) {
            tbt_batch_free(batch);
            return status;
        }
        TRY(write_until(writer, batch, part_end));
    }
    if (part_end->time == ABSENT)
        return TBT_OK;
    batch = tbt_batch_new(session);
    if (!batch)
        return session_out_of_memory(session);
    cutter_close(&part_end->cutter, part_end->time, batch);
    return write_and_free(writer, batch);
}

tbt_status backlog_write(struct backlog *backlog, uint64_t first, uint64_t end, tbt_writer *writer)
{
    struct part_end part_end = {.time = ABSENT, .cutter.room = backlog->cutter.room};
    if (first == 0)
        TRY(write_heritage(backlog, backlog->dropped + end, writer));
    if (backlog->has_timeline && end < backlog->count)
        TRY(find_cut_time(backlog, backlog->dropped + end, &part_end.time));
    tbt_status status =
        write_part(backlog, backlog->dropped + first, backlog->dropped + end, &part_end, writer);
    cutter_release(&part_end.cutter);
    map_release(&part_end.bases);
    return status;
}

static tbt_status follow_overlaps(struct backlog *backlog, uint64_t end, struct overlaps *overlaps)
{
    bool has_room = !backlog->cutter.open || overlaps_follow(overlaps, backlog->cutter.open);
    overlaps->items = overlaps->clear = 0;
    ARRAY_EACH(piece, &backlog->pieces) {
        if (piece->first >= end)
            break;
        tbt_batch *batch;
        TRY(load_items(backlog, piece, backlog->dropped, end, &batch));
        has_room &= overlaps_follow(overlaps, batch);
        tbt_batch_free(batch);
    }
    return has_room ? TBT_OK : session_out_of_memory(backlog->spool->session);
}

tbt_status backlog_find_clear_cut(struct backlog *backlog, uint64_t *end)
{
    if (!backlog->has_timeline || *end == backlog->count)
        return TBT_OK;
    struct overlaps overlaps = {0};
    tbt_status status = follow_overlaps(backlog, backlog->dropped + *end, &overlaps);
    if (overlaps.clear > *end / 2)
        *end = overlaps.clear;
    overlaps_release(&overlaps);
    return status;
}

/* A part that took all the items was not cut, so its spans were written whole. */
static tbt_status follow_dropped(struct backlog *backlog, uint64_t count)
{
    uint64_t end = backlog->dropped + count;
    uint64_t time;
    TRY(find_cut_time(backlog, end, &time));
    backlog->cut_time = time;
    ARRAY_EACH(piece, &backlog->pieces) {
        if (piece->first >= end)
            break;
        tbt_batch *batch;
        TRY(load_items(backlog, piece, backlog->dropped, end, &batch));
        bool has_room = cutter_follow(&backlog->cutter, batch, 0, batch->samples.count);
        tbt_batch_free(batch);
        if (!has_room)
            return session_out_of_memory(backlog->spool->session);
    }
    if (count == backlog->count)
        cutter_forget_spans(&backlog->cutter);
    return TBT_OK;
}

tbt_status backlog_drop(struct backlog *backlog, uint64_t count)
{
    if (backlog->has_timeline)
        TRY(follow_dropped(backlog, count));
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
