/* Keeps the pieces and the rows' source bytes, until it is clear that they are of no use. */
#include "formats/cpuprofile/original.h"

void v8_original_init(struct v8_original *original, tbt_session *session)
{
    original->pieces.session = original->samples.session = original->times.session = session;
}

void v8_original_release(struct v8_original *original)
{
    value_spool_release(&original->pieces);
    value_spool_release(&original->samples);
    value_spool_release(&original->times);
    buffer_release(&original->last_time);
    buffer_release(&original->scratch);
}

static void add_piece(struct v8_original *original, struct bytes piece)
{
    struct cursor cursor = cursor_over(piece, ORDER_LITTLE);
    uint8_t kind = cursor_u8(&cursor);
    original->is_changed |= original->has_end;
    if (kind == CPUPROFILE_END) {
        original->has_end = true;
        original->stated_hash = cursor_u64(&cursor);
        return;
    }
    original->hash.pieces = hash_bytes(original->hash.pieces, piece);
    if (kind == CPUPROFILE_LAST_TIME)
        buffer_put(&original->last_time, bytes_after(piece, 1));
    else
        value_spool_put_text(&original->pieces, piece);
}

static void add_row(struct v8_original *original, const tbt_batch *batch, const struct sample *row)
{
    cpuprofile_hash_row(&original->hash, batch, row);
    if (!row->source.length)
        return;
    struct cursor cursor = cursor_over(batch_bytes(batch, row->source), ORDER_LITTLE);
    value_spool_put_text(&original->samples, cursor_blob(&cursor));
    original->scratch.length = 0;
    buffer_put(&original->scratch, cursor_bytes(&cursor, cursor_left(&cursor)));
    if (!original->scratch.length)
        buffer_put_fixed(&original->scratch, row->weight, CPUPROFILE_NS_PER_UNIT);
    value_spool_put_text(&original->times, buffer_bytes(&original->scratch));
}

tbt_status v8_original_add(struct v8_original *original, const tbt_batch *batch)
{
    const struct catalog *catalog = batch->session->catalog;
    ARRAY_EACH(record, &batch->records) {
        original->is_changed |= record->kind == RECORD_RUN && batch->session->settings.compat &&
                                run_number(catalog, record->run, PROPERTY_UNFIT_FOR_DEVTOOLS);
        if (record->kind == RECORD_NATIVE && !original->is_changed &&
            run_is_of(catalog, record->run, CPUPROFILE_FORMAT))
            add_piece(original, batch_bytes(batch, record->source));
    }
    ARRAY_EACH(row, &batch->samples) {
        bool is_own =
            run_is_of(catalog, catalog_event(catalog, row->event)->run, CPUPROFILE_FORMAT);
        original->has_source |= is_own;
        original->is_changed |= !is_own || row->absorbed;
        if (!original->is_changed)
            add_row(original, batch, row);
    }
    if (original->scratch.failed || original->last_time.failed)
        return session_out_of_memory(original->pieces.session);
    return session_check(original->pieces.session);
}

bool v8_original_is_whole(const struct v8_original *original)
{
    return original->has_end && !original->is_changed &&
           original->stated_hash == hash_pair(original->hash.pieces, original->hash.rows);
}

static tbt_status write_list(struct value_spool *list, struct output *output)
{
    value_spool_seek(list, 0);
    for (uint64_t i = 0; i < list->count; i++) {
        if (i)
            buffer_put_u8(&output->pending, ',');
        buffer_put(&output->pending, value_spool_take_text(list));
        TRY(output_drain(output));
    }
    return TBT_OK;
}

tbt_status v8_original_write(struct v8_original *original, struct output *output)
{
    if (original->last_time.length)
        value_spool_put_text(&original->times, buffer_bytes(&original->last_time));
    value_spool_seek(&original->pieces, 0);
    for (uint64_t i = 0; i < original->pieces.count; i++) {
        struct bytes piece = value_spool_take_text(&original->pieces);
        uint8_t kind = piece.length ? piece.data[0] : 0;
        if (kind == CPUPROFILE_SAMPLES || kind == CPUPROFILE_TIMES)
            TRY(write_list(kind == CPUPROFILE_TIMES ? &original->times : &original->samples,
                           output));
        else
            buffer_put(&output->pending, bytes_after(piece, 1));
        TRY(output_drain(output));
    }
    return TBT_OK;
}
