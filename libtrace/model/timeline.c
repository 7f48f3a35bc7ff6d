/* Chains and cuts. */
#include "libtrace/model/timeline.h"

uint64_t row_recording(const tbt_batch *batch, const struct sample *row)
{
    const struct catalog *catalog = batch->session->catalog;
    return catalog_run(catalog, catalog_event(catalog, row->event)->run)->id;
}

uint64_t row_thread(const tbt_batch *batch, const struct sample *row)
{
    return hash_pair(row_recording(batch, row), (uint64_t)row->pid << 32 | row->tid);
}

uint64_t row_chain(const tbt_batch *batch, const struct sample *row)
{
    if (shape_is_on_thread(row->shape))
        return row_thread(batch, row);
    enum row_shape kind = shape_is_async(row->shape)  ? SHAPE_ASYNC_BEGIN
                          : shape_is_flow(row->shape) ? SHAPE_FLOW_START
                                                      : row->shape;
    uint64_t scope = kind == SHAPE_STATE           ? row_thread(batch, row)
                     : row->marks & MARK_GLOBAL_ID ? row_recording(batch, row)
                                                   : hash_pair(row_recording(batch, row), row->pid);
    const struct row_detail *detail = row_detail(batch, row);
    if (row->marks & MARK_ON_TRACK && !shape_is_flow(row->shape))
        return hash_pair(hash_pair(scope, detail->id), kind);
    uint64_t hash =
        hash_pair(hash_pair(scope, detail->id), (uint64_t)row_name(batch, row) << 8 | kind);
    for (size_t i = 0; i < detail->labels.length; i++) {
        const struct label *label = row_label(batch, row, i);
        hash = hash_pair(hash + (uint64_t)label->number, (uint64_t)label->key << 32 | label->text);
    }
    return hash;
}

void row_mark(tbt_batch *batch, struct sample *row, enum row_mark mark)
{
    if (!(row->marks & MARK_TRUE_TIMES)) {
        struct row_detail *detail = batch_own_detail(batch, row);
        detail->true_start = row->time;
        detail->true_end = row_end(row);
    }
    row->marks |= (uint16_t)mark;
}

void row_clip_end(tbt_batch *batch, struct sample *row, uint64_t time)
{
    if (row->shape != SHAPE_SPAN || row->time > time || row_end(row) <= time)
        return;
    row_mark(batch, row, MARK_CUT_END);
    row->weight = time - row->time;
}

void row_clip_start(tbt_batch *batch, struct sample *row, uint64_t time)
{
    row_mark(batch, row, MARK_CUT_START);
    if (row->time >= time)
        return;
    if (row->shape == SHAPE_SPAN)
        row->weight -= MIN(time - row->time, row->weight);
    row->time = time;
}
