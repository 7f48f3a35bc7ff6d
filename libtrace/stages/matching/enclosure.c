/* Follows the open spans of each thread. An end always shares the verdict of its begin. */
#include "libtrace/stages/matching/enclosure.h"

#include "libtrace/model/timeline.h"
#include "libtrace/stages/timeline/flatten.h"

struct enclosing_begin {
    uint32_t name;
    unsigned hits; /* with those of all around it */
};

struct enclosing_thread {
    ARRAY(struct enclosing_begin) begun;
    /* Where the last whole span ends that has matched. The second also knows the spans that start
     * now and are still to come, since a trace may list a child before its parent. */
    uint64_t until[PATTERN_COUNT];
    uint64_t foreseen[PATTERN_COUNT];
};

void enclosure_release(struct enclosure *enclosure)
{
    ARRAY_EACH(thread, &enclosure->threads)
        ARRAY_RELEASE(&thread->begun);
    ARRAY_RELEASE(&enclosure->threads);
    map_release(&enclosure->thread_numbers);
    map_release(&enclosure->tracks);
}

static struct enclosing_thread *thread_of_row(struct enclosure *enclosure, tbt_batch *batch,
                                              const struct sample *row)
{
    struct map_entry *number = map_entry(&enclosure->thread_numbers, row_thread(batch, row), 0);
    if (!number || !ARRAY_EXTEND_TO(&enclosure->threads, enclosure->thread_numbers.entries.count)) {
        batch->failed = true;
        return NULL;
    }
    number->value = number->value ? number->value : enclosure->threads.count;
    return &enclosure->threads.items[number->value - 1];
}

static void extend(uint64_t ends[PATTERN_COUNT], unsigned hits, const struct sample *span)
{
    for (unsigned kind = 0; kind < PATTERN_COUNT; kind++) {
        if (hits >> kind & 1)
            ends[kind] = MAX(ends[kind], row_end(span));
    }
}

static void foresee(struct enclosure *enclosure, const struct patterns *patterns, tbt_batch *batch,
                    const struct sample *first)
{
    const struct sample *end = batch->samples.items + batch->samples.count;
    for (const struct sample *row = first; row < end && row->time == first->time; row++) {
        unsigned hits = row->shape == SHAPE_SPAN ? patterns->of_node.items[row->stack] : 0;
        struct enclosing_thread *thread = hits ? thread_of_row(enclosure, batch, row) : NULL;
        if (thread)
            extend(thread->foreseen, hits, row);
    }
}

static unsigned hits_around(const struct enclosing_thread *thread, const struct sample *row)
{
    unsigned hits = thread->begun.count ? ARRAY_LAST(&thread->begun)->hits : 0;
    const uint64_t *ends = row->shape == SHAPE_BEGIN ? thread->until : thread->foreseen;
    for (unsigned kind = 0; kind < PATTERN_COUNT; kind++)
        hits |= (unsigned)(row->time < ends[kind] && row_end(row) <= ends[kind]) << kind;
    return hits;
}

static unsigned hits_of_end(struct enclosing_thread *thread, const tbt_batch *batch,
                            const struct sample *end, unsigned otherwise)
{
    for (size_t index = thread->begun.count; index-- > end_reach(thread->begun.count);) {
        struct enclosing_begin begin = thread->begun.items[index];
        if (end_matches(batch->session->catalog, row_name(batch, end), begin.name)) {
            ARRAY_REMOVE(&thread->begun, index, 1);
            return begin.hits;
        }
    }
    return otherwise;
}

/* On a track, the end of an async span need not repeat its name. */
static unsigned hits_on_track(struct enclosure *enclosure, tbt_batch *batch,
                              const struct sample *row, unsigned own)
{
    struct map_entry *open = map_entry(&enclosure->tracks, row_chain(batch, row), 0);
    batch->failed |= !open;
    if (!open)
        return own;
    unsigned around = open->value & (HIT_FOCUS | HIT_IGNORE);
    if (row->shape == SHAPE_ASYNC_BEGIN)
        open->value = open->value << PATTERN_COUNT | around | own;
    if (row->shape != SHAPE_ASYNC_END)
        return around | own;
    open->value >>= PATTERN_COUNT;
    return around;
}

unsigned enclosure_hits(struct enclosure *enclosure, const struct patterns *patterns,
                        tbt_batch *batch, const struct sample *row)
{
    unsigned own = row->stack ? patterns->of_node.items[row->stack] : 0;
    if (row->time == ABSENT)
        return own;
    if (row == batch->samples.items || row[-1].time != row->time || row[-1].shape == SHAPE_SAMPLE)
        foresee(enclosure, patterns, batch, row);
    if (shape_is_async(row->shape) && row->marks & MARK_ON_TRACK)
        return hits_on_track(enclosure, batch, row, own);
    if (shape_is_async(row->shape) || shape_holds(row->shape))
        return own;
    struct enclosing_thread *thread = thread_of_row(enclosure, batch, row);
    if (!thread)
        return own;
    unsigned hits = own | hits_around(thread, row);
    if (row->shape == SHAPE_SPAN)
        extend(thread->until, own, row);
    if (row->shape == SHAPE_BEGIN)
        batch->failed |=
            !ARRAY_PUSH(&thread->begun, (struct enclosing_begin){row_name(batch, row), hits});
    return row->shape == SHAPE_END ? hits_of_end(thread, batch, row, hits) : hits;
}
