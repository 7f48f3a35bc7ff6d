/* The layout is the item's kind in a byte, the id in 8, a piece's four varints, and the content. */
#include "libtrace/model/chunk_source.h"

struct span chunk_source_add(tbt_batch *batch, const struct chunk_source *source)
{
    struct buffer *out = &batch->bytes;
    size_t offset = out->length;
    buffer_put_u8(out, (uint8_t)source->item);
    buffer_put_u64(out, source->basis);
    if (source->item == CHUNK_ITEM_PIECE) {
        buffer_put_varint(out, source->number);
        buffer_put_varint(out, source->pieces);
        buffer_put_varint(out, source->time.first);
        buffer_put_varint(out, source->time.last);
    }
    buffer_put(out, source->content);
    return (struct span){(uint32_t)offset, (uint32_t)(out->length - offset)};
}

static struct chunk_source unpack(const tbt_batch *batch, uint32_t run, struct span span)
{
    struct chunk_source source = {0};
    if (!span.length || !run_is_of(batch->session->catalog, run, JFR_FORMAT))
        return source;
    struct cursor cursor = cursor_over(batch_bytes(batch, span), ORDER_LITTLE);
    uint8_t item = cursor_u8(&cursor);
    source.basis = cursor_u64(&cursor);
    if (item == CHUNK_ITEM_PIECE) {
        source.number = cursor_varint(&cursor);
        source.pieces = cursor_varint(&cursor);
        source.time.first = cursor_varint(&cursor);
        source.time.last = cursor_varint(&cursor);
    }
    source.content = cursor_rest(&cursor);
    source.item = cursor.failed || item > CHUNK_ITEM_PIECE ? CHUNK_ITEM_NONE : item;
    return source;
}

struct chunk_source chunk_source_of_row(const tbt_batch *batch, const struct sample *row)
{
    return unpack(batch, catalog_event(batch->session->catalog, row->event)->run, row->source);
}

struct chunk_source chunk_source_of_record(const tbt_batch *batch, const struct record *record)
{
    return record->kind == RECORD_NATIVE ? unpack(batch, record->run, record->source)
                                         : (struct chunk_source){0};
}

bool catalog_has_chunks(const struct catalog *catalog)
{
    for (uint32_t run = 1; run < catalog->runs.count; run++) {
        if (run_is_of(catalog, run, JFR_FORMAT))
            return true;
    }
    return false;
}
