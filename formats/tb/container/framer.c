/* Lays out chunks and segments. */
#include "formats/tb/container/framer.h"

#include "formats/tb/container/parity.h"

void framer_release(struct framer *framer)
{
    buffer_release(&framer->segment);
    ARRAY_RELEASE(&framer->places.of);
}

static tbt_status put_chunk(struct framer *framer, struct chunk_header header, struct bytes payload)
{
    struct output *output = framer->output;
    if (payload.length > LIMIT_CHUNK_SIZE)
        return session_fail(output->session, TBT_UNUSABLE,
                            "%s: a chunk would be over the limit of %d MiB", output->name,
                            LIMIT_CHUNK_SIZE / MIB);
    header.version = TB_VERSION;
    header.file_id =
        framer->chunk_count ? framer->last.file_id : hash_bytes(framer->id_seed, payload);
    header.sequence = framer->chunk_count++;
    header.segment = framer->segment_offset;
    header.offset = (uint32_t)framer->segment.length;
    header.ordinal = framer->last.ordinal + framer->last.samples;
    header.previous_checksum = framer->last.checksum;
    chunk_encode(&header, payload, &framer->segment);
    framer->last = header;

    buffer_put(&output->pending, bytes_after(buffer_bytes(&framer->segment), header.offset));
    struct segment_entry place = {
        .offset = header.segment, .sequence = header.sequence, .ordinal = header.ordinal};
    if (framer->segment.failed || (header.offset == 0 && header.kind != CHUNK_INDEX &&
                                   !ARRAY_PUSH(&framer->places.of, place)))
        return session_out_of_memory(output->session);
    return output_drain(output);
}

static tbt_status put_follower(struct framer *framer, enum chunk_kind kind, struct buffer *payload)
{
    struct chunk_header header = {
        .kind = (uint8_t)kind, .flags = framer->last.flags, .time = NO_TIME_RANGE};
    tbt_status status = payload->failed ? session_out_of_memory(framer->output->session)
                                        : put_chunk(framer, header, buffer_bytes(payload));
    buffer_release(payload);
    framer->segment_offset += framer->segment.length;
    framer->segment.length = framer->largest_chunk = 0;
    return status;
}

tbt_status framer_put(struct framer *framer, struct chunk_header header, struct bytes payload)
{
    TRY(put_chunk(framer, header, payload));
    struct buffer follower = {0};
    if (header.kind == CHUNK_RESTATEMENT) {
        /* The restatement is left out, so that it keeps the data and its parity a spot apart. */
        parity_encode(bytes_head(buffer_bytes(&framer->segment), framer->last.offset),
                      framer->largest_chunk, &follower);
        return put_follower(framer, CHUNK_PARITY, &follower);
    }
    if (header.kind == CHUNK_INDEX) {
        buffer_put_u64(&follower, framer->segment_offset);
        return put_follower(framer, CHUNK_FOOTER, &follower);
    }
    framer->largest_chunk = MAX(framer->largest_chunk, chunk_size(&framer->last));
    return TBT_OK;
}
