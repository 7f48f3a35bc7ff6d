/* An external merge sort. Each batch is sorted by itself and waits in the spool as a piece, which
 * is opened only when its first item is due. Where too many are open at once, they are merged into
 * pieces that do not overlap, and those go back to the spool. */
#include "libtrace/stages/order/sorter.h"

#include "libtrace/base/heap.h"
#include "libtrace/model/packet_source.h"
#include "libtrace/session/session.h"
#include "libtrace/stages/order/turn.h"
#include "libtrace/stages/watermarks.h"

/* Merging fewer pieces than this would gain too little, however large they are. */
enum {
    FEWEST_TO_MERGE = 4
};

struct open_piece {
    tbt_batch *batch;
    struct batch_place place;
    struct copier copier;
    uint64_t copied_to; /* which of the batches made, counting from 1 */
};

struct piece {
    struct turn next;
    struct turn last;
    size_t spooled;
    size_t ticket;           /* not 0 if it has to be redeemed instead */
    struct open_piece *open; /* NULL while it is in the spool */
    /* A piece that was merged from others has the arrival of each item here, at the end of its
     * batch's bytes. Without those, ties with other pieces would lose their order. */
    struct span arrivals;
};

#define PIECE_PRECEDES(one, other) turn_comes_before((one).next, (other).next)

static bool heap_push(struct piece_heap *heap, struct piece piece)
{
    if (!ARRAY_PUSH(&heap->of, piece))
        return false;
    HEAP_RISE(&heap->of, PIECE_PRECEDES);
    return true;
}

static void heap_sink(struct piece_heap *heap, size_t place)
{
    HEAP_SINK(&heap->of, place, PIECE_PRECEDES);
}

static void heap_pop(struct piece_heap *heap)
{
    HEAP_POP(&heap->of, PIECE_PRECEDES);
}

/* Whether an item of the top piece comes before all that the other pieces hold. */
static bool heap_leads(const struct piece_heap *heap, struct turn turn)
{
    return (heap->of.count < 2 || turn_comes_before(turn, heap->of.items[1].next)) &&
           (heap->of.count < 3 || turn_comes_before(turn, heap->of.items[2].next));
}

static void close_piece(struct sorter *sorter, struct open_piece *open)
{
    if (!open)
        return;
    sorter->open_memory -= batch_size(open->batch);
    sorter->open_count--;
    tbt_batch_free(open->batch);
    copier_release(&open->copier);
    free(open);
}

static void heap_release(struct sorter *sorter, struct piece_heap *heap)
{
    ARRAY_EACH(piece, &heap->of)
        close_piece(sorter, piece->open);
    ARRAY_RELEASE(&heap->of);
}

void sorter_init(struct sorter *sorter, tbt_session *session, size_t budget)
{
    *sorter = (struct sorter){.session = session, .budget = budget};
    spool_init(&sorter->spool, session, budget);
}

void sorter_release(struct sorter *sorter)
{
    heap_release(sorter, &sorter->pieces);
    spool_release(&sorter->spool);
    ranking_release(&sorter->ranking);
}

static struct turn turn_in(const struct piece *piece, const tbt_batch *batch,
                           struct batch_place place)
{
    uint64_t arrival = piece->next.arrival;
    if (piece->arrivals.length)
        memcpy(&arrival,
               batch->bytes.data + piece->arrivals.offset +
                   (place.sample + place.record) * sizeof arrival,
               sizeof arrival);
    return turn_at(batch, place, arrival);
}

static struct batch_place last_place(const tbt_batch *batch)
{
    struct batch_place place = {batch->samples.count, batch->records.count};
    if (place.record && ARRAY_LAST(&batch->records)->position == place.sample)
        place.record--;
    else
        place.sample--;
    return place;
}

/* Takes over a batch that is sorted, or else one that is to come out whole and first. */
static tbt_status add_piece(struct sorter *sorter, tbt_batch *batch, bool is_sorted,
                            struct span arrivals, size_t ticket)
{
    if (batch_is_empty(batch) && !batch_failed(batch)) {
        tbt_batch_free(batch);
        return TBT_OK;
    }
    struct turn first = {0, PRECEDENCE_UNTIMED, sorter->pieces_made++};
    struct piece piece = {first, first, .spooled = sorter->spool.entries.count, .ticket = ticket,
                          .arrivals = arrivals};
    if (is_sorted && !batch_failed(batch)) {
        piece.next = turn_in(&piece, batch, (struct batch_place){0});
        piece.last = turn_in(&piece, batch, last_place(batch));
    }
    if (ticket && !batch_failed(batch))
        tbt_batch_free(batch);
    else
        TRY(spool_put(&sorter->spool, batch));
    return heap_push(&sorter->pieces, piece) ? TBT_OK : session_out_of_memory(sorter->session);
}

static tbt_status set_untimed_apart(struct sorter *sorter, const tbt_batch *batch)
{
    tbt_batch *untimed = tbt_batch_new(sorter->session);
    if (!untimed)
        return session_out_of_memory(sorter->session);
    struct copier copier = {0};
    copier_begin(&copier, batch, untimed);
    for (struct batch_place place = {0}; !batch_place_at_end(batch, place);) {
        if (turn_at(batch, place, 0).time == ABSENT)
            copier_copy_next(&copier, &place);
        else
            place = batch_place_after(batch, place);
    }
    copier_release(&copier);
    return add_piece(sorter, untimed, false, (struct span){0}, 0);
}

static void strip(tbt_batch *batch)
{
    batch->flags &= BATCH_INHERITED;
    watermarks_drop(batch);
    batch_drop_originals(batch);
}

tbt_status sorter_put_by_ticket(struct sorter *sorter, tbt_batch *batch, size_t ticket)
{
    strip(batch);
    bool has_timed_samples = batch_time_range(batch).first != ABSENT;
    sorter->has_timed_samples |= has_timed_samples;
    /* Context that has no time loses its place among samples that have one. */
    ARRAY_EACH(record, &batch->records)
        sorter->detached |=
            sorter->has_timed_samples && record_is_context(record) && record->time == ABSENT;
    if (batch->samples.count && !has_timed_samples && !(batch->flags & BATCH_TIMELINE))
        return add_piece(sorter, batch, false, (struct span){0}, 0);

    tbt_status status = set_untimed_apart(sorter, batch);
    if (status != TBT_OK) {
        tbt_batch_free(batch);
        return status;
    }
    turns_sort_batch(&sorter->ranking, batch);
    return add_piece(sorter, batch, true, (struct span){0}, ticket);
}

tbt_status sorter_put(struct sorter *sorter, tbt_batch *batch)
{
    return sorter_put_by_ticket(sorter, batch, 0);
}

/* After a failure, the caller frees what is left in `*batch`. */
static tbt_status fetch_piece(struct sorter *sorter, const struct piece *piece, tbt_batch **batch)
{
    if (!piece->ticket)
        return spool_take(&sorter->spool, piece->spooled, batch);
    TRY(sorter->redeem(sorter->redeemer, piece->ticket, batch));
    strip(*batch);
    turns_sort_batch(&sorter->ranking, *batch);
    return batch_failed(*batch) ? session_out_of_memory(sorter->session) : TBT_OK;
}

/* Copies from the top piece, which is open, for as long as it leads. Unless `arrivals` is NULL, it
 * gets that of each item. */
static void copy_leading(struct sorter *sorter, struct piece_heap *heap, uint64_t end,
                         tbt_batch *to, struct buffer *arrivals)
{
    struct piece *piece = &heap->of.items[0];
    struct open_piece *open = piece->open;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a piece leaves the heap when it is closed */
    if (open->copied_to != sorter->batches_made)
        copier_begin(&open->copier, open->batch, to);
    open->copied_to = sorter->batches_made;
    do {
        if (arrivals)
            buffer_put(arrivals, bytes_of(&piece->next.arrival, sizeof piece->next.arrival));
        copier_copy_next(&open->copier, &open->place);
        if (batch_place_at_end(open->batch, open->place)) {
            close_piece(sorter, open);
            heap_pop(heap);
            return;
        }
        piece->next = turn_in(piece, open->batch, open->place);
    } while (piece->next.time < end && heap_leads(heap, piece->next) && !batch_is_full(to));
    heap_sink(heap, 0);
}

static tbt_status begin_batch(struct sorter *sorter, tbt_batch **batch)
{
    sorter->batches_made++;
    *batch = tbt_batch_new(sorter->session);
    return *batch ? TBT_OK : session_out_of_memory(sorter->session);
}

static tbt_status move_open_pieces(struct sorter *sorter, struct piece_heap *open)
{
    if (!ARRAY_RESERVE(&open->of, sorter->open_count))
        return session_out_of_memory(sorter->session);
    struct piece_heap *heap = &sorter->pieces;
    size_t kept = 0;
    ARRAY_EACH(piece, &heap->of) {
        if (piece->open)
            heap_push(open, *piece);
        else
            heap->of.items[kept++] = *piece;
    }
    heap->of.count = kept;
    for (size_t place = kept / 2; place-- > 0;)
        heap_sink(heap, place);
    return TBT_OK;
}

static tbt_status respool(struct sorter *sorter, struct piece_heap *open)
{
    while (open->of.count) {
        TRY(session_check(sorter->session));
        tbt_batch *batch;
        TRY(begin_batch(sorter, &batch));
        struct buffer arrivals = {0};
        while (open->of.count && !batch_is_full(batch))
            copy_leading(sorter, open, ABSENT, batch, &arrivals);
        struct span stored = batch_add_bytes(batch, buffer_bytes(&arrivals));
        batch->failed |= arrivals.failed;
        buffer_release(&arrivals);
        TRY(add_piece(sorter, batch, true, stored, 0));
    }
    return TBT_OK;
}

static tbt_status merge_open_pieces(struct sorter *sorter)
{
    struct piece_heap open = {0};
    tbt_status status = move_open_pieces(sorter, &open);
    if (status == TBT_OK)
        status = respool(sorter, &open);
    heap_release(sorter, &open);
    return status;
}

static tbt_status open_top(struct sorter *sorter)
{
    if (sorter->open_memory > sorter->budget && sorter->open_count >= FEWEST_TO_MERGE)
        TRY(merge_open_pieces(sorter));
    struct piece *piece = &sorter->pieces.of.items[0];
    tbt_batch *batch = NULL;
    tbt_status status = fetch_piece(sorter, piece, &batch);
    piece->open = status == TBT_OK ? calloc(1, sizeof *piece->open) : NULL;
    if (!piece->open) {
        tbt_batch_free(batch);
        return status == TBT_OK ? session_out_of_memory(sorter->session) : status;
    }
    piece->open->batch = batch;
    sorter->open_memory += batch_size(batch);
    sorter->open_count++;
    return TBT_OK;
}

static bool top_is_due(const struct sorter *sorter, uint64_t end)
{
    return sorter->pieces.of.count && sorter->pieces.of.items[0].next.time < end;
}

/* A piece that nothing overlaps needs no copying. */
static bool top_goes_whole(const struct sorter *sorter, uint64_t end)
{
    const struct piece *piece = &sorter->pieces.of.items[0];
    return !piece->open && piece->last.time < end && heap_leads(&sorter->pieces, piece->last);
}

static tbt_status gather(struct sorter *sorter, uint64_t end, tbt_batch **batch)
{
    if (top_goes_whole(sorter, end)) {
        struct piece piece = sorter->pieces.of.items[0];
        heap_pop(&sorter->pieces);
        TRY(fetch_piece(sorter, &piece, batch));
        (*batch)->bytes.length -= piece.arrivals.length;
        return TBT_OK;
    }
    TRY(begin_batch(sorter, batch));
    do {
        if (!sorter->pieces.of.items[0].open)
            TRY(open_top(sorter));
        copy_leading(sorter, &sorter->pieces, end, *batch, NULL);
    } while (top_is_due(sorter, end) && !batch_is_full(*batch));
    return TBT_OK;
}

tbt_status sorter_take(struct sorter *sorter, uint64_t end, tbt_batch **batch)
{
    *batch = NULL;
    /* Nothing can come before time 0, so what has that time, or none, never waits. */
    end = MAX(end, 1);
    if (!top_is_due(sorter, end))
        return TBT_OK;
    TRY(gather(sorter, end, batch));
    watermarks_append(*batch);
    if (sorter->detached)
        (*batch)->flags |= BATCH_DETACHED;
    return TBT_OK;
}
