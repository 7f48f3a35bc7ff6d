/* Packing and unpacking; doc/tb-format.md has the layout. */
#include "libtrace/model/packet_source.h"

#define SOURCE_BLOBS(source)                                                           \
    {                                                                                  \
        &(source)->defaults, &(source)->thread, &(source)->tracks, &(source)->entries, \
            &(source)->argument_entries, &(source)->absolutes                          \
    }

struct packet_source packet_source_unpack(struct bytes packed)
{
    struct cursor cursor = cursor_over(packed, ORDER_LITTLE);
    struct packet_source source = {.holds = cursor_u8(&cursor)};
    source.flags = cursor_u8(&cursor);
    source.machine = (uint32_t)cursor_varint(&cursor);
    source.sequence = (uint32_t)cursor_varint(&cursor);
    source.clock = (uint32_t)cursor_varint(&cursor);
    source.arguments_size = (uint32_t)cursor_varint(&cursor);
    source.skew = cursor_delta(&cursor);
    struct bytes *blobs[] = SOURCE_BLOBS(&source);
    for (size_t i = 0; i < COUNT_OF(blobs); i++)
        *blobs[i] = cursor_blob(&cursor);
    source.content = cursor_rest(&cursor);
    return cursor.failed ? (struct packet_source){0} : source;
}

void packet_source_pack(const struct packet_source *source, struct buffer *out)
{
    buffer_put_u8(out, source->holds);
    buffer_put_u8(out, source->flags);
    buffer_put_varint(out, source->machine);
    buffer_put_varint(out, source->sequence);
    buffer_put_varint(out, source->clock);
    buffer_put_varint(out, source->arguments_size);
    buffer_put_delta(out, source->skew);
    const struct bytes *blobs[] = SOURCE_BLOBS(source);
    for (size_t i = 0; i < COUNT_OF(blobs); i++)
        buffer_put_blob(out, *blobs[i]);
    buffer_put(out, source->content);
}

struct packet_source packet_source_of(const tbt_batch *batch, const struct sample *row)
{
    const struct catalog *catalog = batch->session->catalog;
    if (!run_is_of(catalog, catalog_event(catalog, row->event)->run, PERFETTO_FORMAT))
        return (struct packet_source){0};
    return packet_source_unpack(batch_bytes(batch, row->source));
}

void packet_source_give_up(tbt_batch *batch, struct sample *row, enum packet_flag lack)
{
    /* With room made first, the old bytes stay in place while they are copied. */
    if (!buffer_reserve(&batch->bytes, row->source.length + VARINT_MAX_SIZE))
        return;
    struct packet_source source = packet_source_of(batch, row);
    source.flags |= (uint8_t)lack;
    if (lack == PACKET_LACKS_ARGUMENTS)
        source.argument_entries.length = source.arguments_size = 0;
    size_t start = batch->bytes.length;
    packet_source_pack(&source, &batch->bytes);
    row->source = (struct span){(uint32_t)start, (uint32_t)(batch->bytes.length - start)};
}

void batch_add_original(tbt_batch *batch, uint32_t run, struct bytes packet)
{
    trace_piece_add(batch, run, ABSENT, &(struct trace_piece){PIECE_ORIGINAL, .text = packet});
}

void batch_drop_originals(tbt_batch *batch)
{
    size_t kept = 0;
    ARRAY_EACH(record, &batch->records) {
        if (record->kind != RECORD_NATIVE || trace_piece_of(batch, record).kind != PIECE_ORIGINAL)
            batch->records.items[kept++] = *record;
    }
    batch->records.count = kept;
}
