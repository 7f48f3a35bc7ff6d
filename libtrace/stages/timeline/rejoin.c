/* Sorts the pieces by what they were cut from, and joins neighbours. */
#include "libtrace/stages/timeline/rejoin.h"

#include "libtrace/model/timeline.h"
#include "libtrace/model/trace_source.h"
#include "libtrace/stages/timeline/cutter.h"
#include "libtrace/stages/v8/event.h"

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
    map_release(&rejoiner->repeats);
    map_release(&rejoiner->passed);
    copier_release(&rejoiner->copier);
}

static bool is_cut(const struct sample *row)
{
    return row->marks & (MARK_CUT_START | MARK_CUT_END);
}

/* Equal for a row that a cut restates without ending it, and for the rows that replace it; else 0.
 */
static uint64_t restated_chain(const tbt_batch *batch, const struct sample *row)
{
    if (row->marks & MARK_ENDLESS)
        return hash_pair(hash_pair(row_chain(batch, row), row_name(batch, row)),
                         row_uncut(batch, row).first);
    return v8_kind_of(batch, row) != V8_NONE ? v8_profile_of(batch, row)
                                             : row_holding_chain(batch, row);
}

/* What a trace has twice, each of its parts has twice, and so has their merge. */
static bool is_repeat(struct rejoiner *rejoiner, tbt_batch *batch, uint64_t what,
                      struct span source)
{
    uint64_t content = hash_bytes(0, batch_bytes(batch, source));
    struct map_entry *here = map_entry(&rejoiner->repeats, what, content);
    struct map_entry *passed = map_entry(&rejoiner->passed, what, content);
    batch->failed |= !here || !passed;
    if (!here || !passed || ++here->value <= passed->value)
        return true;
    passed->value++;
    return false;
}

static void drop_repeated_keys(struct rejoiner *rejoiner, tbt_batch *batch)
{
    size_t kept = 0;
    ARRAY_EACH(record, &batch->records) {
        enum piece_kind kind =
            record->time == ABSENT ? trace_piece_of(batch, record).kind : PIECE_NONE;
        if (kind == PIECE_NONE || kind == PIECE_STRAY ||
            !is_repeat(rejoiner, batch, catalog_run(batch->session->catalog, record->run)->id,
                       record->source))
            batch->records.items[kept++] = *record;
    }
    batch->records.count = kept;
}

/* A cut restates only the latest row of a chain, but other groups get every state. */
static bool note_original(struct rejoiner *rejoiner, const tbt_batch *batch,
                          const struct sample *row)
{
    uint64_t chain = restated_chain(batch, row);
    if (!chain || row->time == ABSENT)
        return true;
    if (row->shape == SHAPE_STATE)
        return map_set(&rejoiner->held, chain, row->time, 1);
    return map_set(&rejoiner->latest, chain, 0,
                   MAX(row->time, map_get(&rejoiner->latest, chain, 0)));
}

/* At the end of a part. An input that is itself a merge of some parts has several. */
static bool hold_latest(struct rejoiner *rejoiner)
{
    if (!rejoiner->latest.entries.count)
        return true;
    bool has_room = true;
    ARRAY_EACH(entry, &rejoiner->latest.entries)
        has_room &= map_set(&rejoiner->held, entry->first, entry->value, 1);
    map_clear(&rejoiner->latest);
    return has_room;
}

void rejoiner_take(struct rejoiner *rejoiner, tbt_batch *batch)
{
    drop_repeated_keys(rejoiner, batch);
    if (!rejoiner->pieces)
        rejoiner->pieces = tbt_batch_new(batch->session);
    batch->failed |= !rejoiner->pieces;
    if (batch->failed)
        return;
    copier_begin(&rejoiner->copier, batch, rejoiner->pieces);
    ARRAY_EACH(row, &batch->samples) {
        if (row_is_lasting_state(row)) {
            uint64_t what = hash_pair(row_chain(batch, row),
                                      (uint64_t)row->thread_name << 32 | row->process_name);
            row->count = is_repeat(rejoiner, batch, what, row->source) ? 0 : row->count;
        } else if (is_cut(row)) {
            batch->failed |= row->marks & MARK_CUT_START && !hold_latest(rejoiner);
            copier_copy_sample(&rejoiner->copier, row);
            row->count = 0;
        } else {
            batch->failed |= !note_original(rejoiner, batch, row);
        }
    }
    batch_remove_uncounted(batch);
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
    if (restated_chain(rejoiner->pieces, first)) {
        uint64_t true_start = row_detail(rejoiner->pieces, first)->true_start;
        for (size_t i = !map_find(&rejoiner->held, pieces[0].chain, true_start); i < count; i++)
            pieces[i].row->count = 0;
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

static void join_all(struct rejoiner *rejoiner)
{
    tbt_batch *batch = rejoiner->pieces;
    ARRAY(struct cut_piece) pieces = {0};
    ARRAY_EACH(row, &batch->samples) {
        const struct row_detail *detail = row_detail(batch, row);
        /* On a track, an end need not have a name. */
        uint32_t name = row->marks & MARK_ON_TRACK ? 0 : row_name(batch, row);
        uint64_t what = (uint64_t)name << 1 | (row->shape == SHAPE_SPAN);
        uint64_t whole = hash_pair(hash_pair(what, detail->true_start), detail->true_end);
        uint64_t chain = restated_chain(batch, row);
        batch->failed |=
            !ARRAY_PUSH(&pieces, (struct cut_piece){chain ? chain : row_chain(batch, row), whole,
                                                    row->time, row});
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
}

static void copy_pieces(struct rejoiner *rejoiner, bool wants_whole, bool wants_cut, tbt_batch *to)
{
    copier_begin(&rejoiner->copier, rejoiner->pieces, to);
    ARRAY_EACH(row, &rejoiner->pieces->samples) {
        if (is_cut(row) ? wants_cut : wants_whole)
            copier_copy_sample(&rejoiner->copier, row);
    }
    to->failed |= batch_failed(rejoiner->pieces);
}

void rejoiner_end_input(struct rejoiner *rejoiner, bool is_last, tbt_batch *out)
{
    out->failed |= !hold_latest(rejoiner);
    map_clear(&rejoiner->repeats);
    /* Waiting until the pieces have doubled keeps the work linear, in whatever order the parts
     * come. */
    if (!rejoiner->pieces ||
        (!is_last && rejoiner->pieces->samples.count <= 2 * rejoiner->unjoined))
        return;
    tbt_batch *rest = tbt_batch_new(out->session);
    out->failed |= !rest;
    if (!rest)
        return;
    join_all(rejoiner);
    copy_pieces(rejoiner, true, is_last, out);
    copy_pieces(rejoiner, false, true, rest);
    tbt_batch_free(rejoiner->pieces);
    rejoiner->pieces = rest;
    rejoiner->unjoined = rest->samples.count;
}
