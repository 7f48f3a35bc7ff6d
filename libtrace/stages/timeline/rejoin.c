/* Sorts the pieces by what they were cut from, and joins neighbours. */
#include "libtrace/stages/timeline/rejoin.h"

#include "libtrace/model/timeline.h"

struct cut_piece {
    uint64_t chain;
    uint64_t whole; /* a hash of the name and the true times */
    uint64_t time;
    struct sample *row;
};

void rejoiner_release(struct rejoiner *rejoiner)
{
    tbt_batch_free(rejoiner->pieces);
    map_release(&rejoiner->latest);
    map_release(&rejoiner->held);
    copier_release(&rejoiner->copier);
}

void rejoiner_take(struct rejoiner *rejoiner, tbt_batch *batch)
{
    if (!(batch->flags & BATCH_TIMELINE))
        return;
    if (!rejoiner->pieces)
        rejoiner->pieces = tbt_batch_new(batch->session);
    batch->failed |= !rejoiner->pieces;
    if (batch->failed)
        return;
    copier_begin(&rejoiner->copier, batch, rejoiner->pieces);
    ARRAY_EACH(row, &batch->samples) {
        if (row->marks & (MARK_CUT_START | MARK_CUT_END)) {
            copier_copy_sample(&rejoiner->copier, row);
            row->count = 0;
        } else if (shape_holds(row->shape)) {
            batch->failed |= !map_set(&rejoiner->latest, row_chain(batch, row), 0, row->time);
        }
    }
    batch_remove_uncounted(batch);
}

bool rejoiner_end_input(struct rejoiner *rejoiner)
{
    bool has_room = true;
    ARRAY_EACH(entry, &rejoiner->latest.entries)
        has_room &= map_set(&rejoiner->held, entry->first, entry->value, 1);
    map_clear(&rejoiner->latest);
    return has_room;
}

/* At one time, what ends there comes before what goes on from there. */
static int compare_pieces(const void *left, const void *right)
{
    const struct cut_piece *one = left;
    const struct cut_piece *other = right;
    int order = COMPARE(one->chain, other->chain);
    order = order ? order : COMPARE(one->whole, other->whole);
    order = order ? order : COMPARE(one->time, other->time);
    order = order ? order
                  : COMPARE(one->row->marks & MARK_CUT_START, other->row->marks & MARK_CUT_START);
    order = order ? order : COMPARE(one->row->weight, other->row->weight);
    return order ? order : COMPARE(one->row, other->row);
}

/* Gives `first` the piece that goes on from its end, or lets the two cancel out. */
static void join(struct sample *first, struct sample *next)
{
    if (!next->count || !(next->marks & MARK_CUT_START) || next->time != row_end(first))
        return;
    next->count = 0;
    if (first->shape != SHAPE_SPAN) {
        first->count = 0;
        return;
    }
    first->weight += next->weight;
    first->marks = (uint16_t)((first->marks & ~MARK_CUT_END) | (next->marks & MARK_CUT_END));
}

/* The pieces are of one row, or of rows that were alike in all. */
static void join_pieces(const struct rejoiner *rejoiner, const struct cut_piece *pieces,
                        size_t count)
{
    struct sample *first = pieces[0].row;
    if (shape_holds(first->shape)) {
        uint64_t true_start = row_detail(rejoiner->pieces, first)->true_start;
        for (size_t i = !map_find(&rejoiner->held, pieces[0].chain, true_start); i < count; i++)
            pieces[i].row->count = 0;
        if (first->time == true_start)
            first->marks &= (uint16_t)~MARK_CUT_START;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct sample *row = pieces[i].row;
        for (size_t j = i + 1;
             j < count && row->count && row->marks & MARK_CUT_END && pieces[j].time <= row_end(row);
             j++)
            join(row, pieces[j].row);
    }
}

tbt_batch *rejoiner_finish(struct rejoiner *rejoiner)
{
    tbt_batch *batch = rejoiner->pieces;
    if (!batch)
        return NULL;
    ARRAY(struct cut_piece) pieces = {0};
    ARRAY_EACH(row, &batch->samples) {
        const struct row_detail *detail = row_detail(batch, row);
        uint64_t what = (uint64_t)row_name(batch, row) << 1 | (row->shape == SHAPE_SPAN);
        uint64_t whole = hash_pair(hash_pair(what, detail->true_start), detail->true_end);
        batch->failed |=
            !ARRAY_PUSH(&pieces, (struct cut_piece){row_chain(batch, row), whole, row->time, row});
    }
    ARRAY_SORT(&pieces, compare_pieces);
    for (size_t first = 0, end = 0; first < pieces.count; first = end) {
        while (end < pieces.count && pieces.items[end].chain == pieces.items[first].chain &&
               pieces.items[end].whole == pieces.items[first].whole)
            end++;
        join_pieces(rejoiner, pieces.items + first, end - first);
    }
    ARRAY_RELEASE(&pieces);
    batch_remove_uncounted(batch);
    rejoiner->pieces = NULL;
    return batch;
}
