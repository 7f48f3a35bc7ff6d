/* Copies the rows that flatten needs to a batch of their own. */
#include "libtrace/stages/timeline/pare.h"

#include "libtrace/model/copier.h"
#include "libtrace/model/timeline.h"
#include "libtrace/model/trace_source.h"

struct pare {
    tbt_reader base;
    struct copier copier;
};

static bool is_asked_for(const tbt_session *session, const struct sample *row)
{
    ARRAY_EACH(name, &session->settings.selection.events) {
        if (*name == catalog_event(session->catalog, row->event)->name)
            return !(row->marks & (MARK_CUT_START | MARK_CUT_END));
    }
    return false;
}

static void pare_row(struct pare *pare, struct sample row)
{
    if (row.shape == SHAPE_SAMPLE) {
        copier_copy_sample(&pare->copier, &row);
        return;
    }
    row.source = (struct span){0};
    row.detail = row.marks & (MARK_TRUE_TIMES | MARK_FURTHER_TRACK) ? row.detail : 0;
    if (shape_is_on_thread(row.shape) || row.shape == SHAPE_STATE)
        copier_copy_sample(&pare->copier, &row);
    if (!shape_is_on_thread(row.shape) && is_asked_for(pare->base.session, &row)) {
        row.shape = SHAPE_SAMPLE;
        row.weight = row.count;
        copier_copy_sample(&pare->copier, &row);
    }
}

static void pare_batch(struct pare *pare, const tbt_batch *batch, tbt_batch *out)
{
    copier_begin(&pare->copier, batch, out);
    for (struct batch_place place = {0}; !batch_place_at_end(batch, place);
         place = batch_place_after(batch, place)) {
        if (!batch_place_at_record(batch, place))
            pare_row(pare, batch->samples.items[place.sample]);
        else if (trace_piece_of(batch, &batch->records.items[place.record]).kind == PIECE_NONE)
            copier_copy_record(&pare->copier, &batch->records.items[place.record]);
    }
}

static tbt_status pare_next(tbt_reader *reader, tbt_batch **batch)
{
    tbt_batch *rows;
    TRY(tbt_reader_next(reader->source, &rows));
    if (!rows)
        return TBT_OK;
    tbt_status status = reader_new_batch(reader, rows->flags, batch);
    if (status == TBT_OK)
        pare_batch((struct pare *)reader, rows, *batch);
    tbt_batch_free(rows);
    return status;
}

static void pare_release(tbt_reader *reader)
{
    copier_release(&((struct pare *)reader)->copier);
}

tbt_status stage_pare(tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct pare), .next = pare_next, .release = pare_release};
    return stage_new(reader, &ops, 0) ? TBT_OK : session_out_of_memory((*reader)->session);
}
