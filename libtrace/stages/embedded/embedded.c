/* Copies what holds samples into a sorter, and decodes that when the input has ended. */
#include "libtrace/stages/embedded/embedded.h"

#include "libtrace/model/copier.h"
#include "libtrace/stages/embedded/decoder.h"
#include "libtrace/stages/order/sorter.h"
#include "libtrace/stages/v8/event.h"
#include "libtrace/stages/watermarks.h"

enum {
    HOLDING_BUDGET = 8 * MIB
};

struct embedded {
    tbt_reader base;
    struct sorter held;
    struct copier copier;
    struct embedded_decoder decoder;
    tbt_batch *sorted; /* decoded up to `place` */
    struct batch_place place;
};

static tbt_status hold_carriers(struct embedded *stage, const tbt_batch *batch)
{
    tbt_batch *carriers;
    TRY(reader_new_batch(&stage->base, 0, &carriers));
    copier_begin(&stage->copier, batch, carriers);
    ARRAY_EACH(row, &batch->samples) {
        if (row->shape == SHAPE_INSTANT && v8_kind_of(batch, row) != V8_NONE)
            copier_copy_sample(&stage->copier, row);
        else if (row->shape == SHAPE_STATE && row->thread_name)
            carriers->failed |= !embedded_decoder_note_thread(&stage->decoder, batch, row);
    }
    ARRAY_EACH(record, &batch->records) {
        if (is_listing_record(batch, record))
            copier_copy_record(&stage->copier, record);
    }
    return sorter_put(&stage->held, carriers);
}

static void warn_of_gaps(const struct embedded *stage)
{
    if (stage->decoder.has_lost_start)
        session_warn(stage->base.session,
                     "%s: a V8 profile lacks its start, so the times and the thread of its samples "
                     "are not exact",
                     stage->base.name);
    if (stage->decoder.tree.has_met_unknown)
        session_warn(stage->base.session,
                     "%s: some samples have frames that the trace does not describe, which are "
                     "shown as unknown; if a V8 chunk was lost, later samples are also too early",
                     stage->base.name);
}

static void decode_some(struct embedded *stage, tbt_batch *out)
{
    const tbt_batch *from = stage->sorted;
    out->failed |= batch_failed(from);
    frame_tree_begin(&stage->decoder.tree, out);
    for (; !batch_place_at_end(from, stage->place) && !batch_is_full(out);
         stage->place = batch_place_after(from, stage->place)) {
        struct batch_place place = stage->place;
        if (!batch_place_at_record(from, place))
            decode_v8_row(&stage->decoder, from, &from->samples.items[place.sample]);
        else if (from->records.items[place.record].kind == RECORD_NATIVE)
            decode_listing_record(&stage->decoder, from, &from->records.items[place.record]);
    }
}

static tbt_status give_samples(struct embedded *stage, tbt_batch **batch)
{
    if (!stage->sorted || batch_place_at_end(stage->sorted, stage->place)) {
        tbt_batch_free(stage->sorted);
        stage->place = (struct batch_place){0};
        TRY(sorter_take(&stage->held, ABSENT, &stage->sorted));
    }
    if (!stage->sorted) {
        warn_of_gaps(stage);
        return TBT_OK;
    }
    TRY(reader_new_batch(&stage->base, BATCH_DETACHED, batch));
    decode_some(stage, *batch);
    return TBT_OK;
}

static tbt_status embedded_next(tbt_reader *reader, tbt_batch **batch)
{
    struct embedded *stage = (struct embedded *)reader;
    if (!reader->source->ended)
        TRY(tbt_reader_next(reader->source, batch));
    if (!*batch)
        return give_samples(stage, batch);
    /* The samples come late, and would break a watermark's promise. */
    watermarks_drop(*batch);
    return hold_carriers(stage, *batch);
}

static void embedded_release(tbt_reader *reader)
{
    struct embedded *stage = (struct embedded *)reader;
    sorter_release(&stage->held);
    copier_release(&stage->copier);
    embedded_decoder_release(&stage->decoder);
    tbt_batch_free(stage->sorted);
}

tbt_status stage_embedded_samples(tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct embedded), .next = embedded_next, .release = embedded_release};
    struct embedded *stage = stage_new(reader, &ops, 0);
    if (!stage)
        return session_out_of_memory((*reader)->session);
    stage->base.traits &= ~(unsigned)STREAM_ORDERED;
    sorter_init(&stage->held, stage->base.session, HOLDING_BUDGET);
    return TBT_OK;
}
