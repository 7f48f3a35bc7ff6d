/* Keeps a stack of the spans that nest, for each thread. */
#include "libtrace/stages/split/overlaps.h"

#include "libtrace/model/copier.h"
#include "libtrace/model/timeline.h"

struct nested_ends {
    ARRAY(uint64_t) of; /* the innermost last */
};

void overlaps_release(struct overlaps *overlaps)
{
    ARRAY_EACH(thread, &overlaps->threads)
        ARRAY_RELEASE(&thread->of);
    ARRAY_RELEASE(&overlaps->threads);
    map_release(&overlaps->thread_numbers);
}

static bool follow_span(struct overlaps *overlaps, const tbt_batch *batch,
                        const struct sample *span)
{
    struct map_entry *number = map_entry(&overlaps->thread_numbers, row_thread(batch, span), 0);
    if (!number || !ARRAY_EXTEND_TO(&overlaps->threads, overlaps->thread_numbers.entries.count))
        return false;
    number->value = number->value ? number->value : overlaps->threads.count;
    struct nested_ends *ends = &overlaps->threads.items[number->value - 1];
    while (ends->of.count && *ARRAY_LAST(&ends->of) <= span->time)
        ends->of.count--;
    if (!ends->of.count || row_end(span) <= *ARRAY_LAST(&ends->of))
        return ARRAY_PUSH(&ends->of, row_end(span));
    overlaps->until = MAX(overlaps->until, row_end(span));
    return true;
}

bool overlaps_follow(struct overlaps *overlaps, const tbt_batch *batch)
{
    for (struct batch_place place = {0}; !batch_place_at_end(batch, place);
         place = batch_place_after(batch, place)) {
        const struct sample *row =
            batch_place_at_record(batch, place) ? NULL : &batch->samples.items[place.sample];
        if (row && row->time != ABSENT) {
            if (row->shape == SHAPE_SPAN && !follow_span(overlaps, batch, row))
                return false;
            overlaps->is_open = row->time < overlaps->until;
        }
        overlaps->items++;
        overlaps->clear = overlaps->is_open ? overlaps->clear : overlaps->items;
    }
    return true;
}
