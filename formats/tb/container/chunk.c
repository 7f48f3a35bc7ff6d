/* Frames and checks chunks. */
#include "formats/tb/container/chunk.h"

#include <zlib.h>

enum {
    CHECKED_HEADER_SIZE = CHUNK_HEADER_SIZE - sizeof(uint32_t)
};

static uint32_t checksum_of(struct bytes bytes)
{
    return (uint32_t)crc32_z(0, bytes.data, bytes.length);
}

/* A fuzzer cannot guess checksums, and would never get past them. */
static bool checksum_holds(struct bytes bytes, uint32_t checksum)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    (void)bytes;
    return checksum != 0;
#else
    return checksum_of(bytes) == checksum;
#endif
}

bool chunk_header_decode(struct bytes bytes, struct chunk_header *header)
{
    struct cursor cursor = cursor_over(bytes, ORDER_LITTLE);
    if (!bytes_equal(cursor_bytes(&cursor, MARKER_SIZE), bytes_of_text(CHUNK_MARKER)))
        return false;
    header->version = cursor_u8(&cursor);
    header->kind = cursor_u8(&cursor);
    header->flags = cursor_u16(&cursor);
    header->length = cursor_u32(&cursor);
    header->file_id = cursor_u64(&cursor);
    header->sequence = cursor_u64(&cursor);
    header->segment = cursor_u64(&cursor);
    header->offset = cursor_u32(&cursor);
    header->mask = cursor_u32(&cursor);
    header->ordinal = cursor_u64(&cursor);
    header->samples = cursor_u64(&cursor);
    header->time.first = cursor_u64(&cursor);
    header->time.last = cursor_u64(&cursor);
    header->previous_checksum = cursor_u32(&cursor);
    header->payload_checksum = cursor_u32(&cursor);
    header->checksum = cursor_u32(&cursor);
    return !cursor.failed &&
           checksum_holds(bytes_head(bytes, CHECKED_HEADER_SIZE), header->checksum);
}

static struct bytes stored_payload(struct bytes bytes, const struct chunk_header *header)
{
    return bytes_head(bytes_after(bytes, CHUNK_HEADER_SIZE), header->length);
}

bool chunk_is_intact(struct bytes bytes, const struct chunk_header *header)
{
    return bytes.length >= chunk_size(header) &&
           checksum_holds(stored_payload(bytes, header), header->payload_checksum);
}

static void put_masked(struct buffer *out, struct bytes payload, uint32_t mask)
{
    size_t start = out->length;
    buffer_put(out, payload);
    for (size_t i = 0; mask && i < out->length - start; i++)
        out->data[start + i] ^= (uint8_t)(mask >> (8 * (i % sizeof mask)));
}

struct bytes chunk_copy_payload(struct bytes bytes, const struct chunk_header *header,
                                struct buffer *out)
{
    out->length = 0;
    put_masked(out, stored_payload(bytes, header), header->mask);
    return buffer_bytes(out);
}

size_t chunk_find_marker(struct bytes bytes)
{
    if (bytes.length == 0)
        return 0;
    INVARIANT(bytes.data);
    const uint8_t *found = memmem(bytes.data, bytes.length, CHUNK_MARKER, MARKER_SIZE);
    if (found)
        return (size_t)(found - bytes.data);
    size_t start = bytes.length - MIN(bytes.length, (size_t)MARKER_SIZE - 1);
    while (start < bytes.length &&
           memcmp(bytes.data + start, CHUNK_MARKER, bytes.length - start) != 0)
        start++;
    return start;
}

static void put_header(const struct chunk_header *header, struct buffer *out)
{
    buffer_put_text(out, CHUNK_MARKER);
    buffer_put_u8(out, header->version);
    buffer_put_u8(out, header->kind);
    buffer_put_u16(out, header->flags);
    buffer_put_u32(out, header->length);
    buffer_put_u64(out, header->file_id);
    buffer_put_u64(out, header->sequence);
    buffer_put_u64(out, header->segment);
    buffer_put_u32(out, header->offset);
    buffer_put_u32(out, header->mask);
    buffer_put_u64(out, header->ordinal);
    buffer_put_u64(out, header->samples);
    buffer_put_u64(out, header->time.first);
    buffer_put_u64(out, header->time.last);
    buffer_put_u32(out, header->previous_checksum);
    buffer_put_zeros(out, 2 * sizeof(uint32_t));
}

void chunk_encode(struct chunk_header *header, struct bytes payload, struct buffer *out)
{
    size_t start = out->length;
    header->length = (uint32_t)payload.length;
    /* A payload can hold whole chunks: parity does, and so may recorded memory. Masking hides their
     * markers, so that they are not taken for real ones when this header is destroyed. */
    struct bytes stored;
    uint64_t tries = 0;
    do {
        header->mask = tries ? (uint32_t)hash_pair(tries, 0) : 0;
        tries++;
        out->length = start;
        put_header(header, out);
        put_masked(out, payload, header->mask);
        stored = bytes_after(buffer_bytes(out), start + CHUNK_HEADER_SIZE);
    } while (!out->failed && chunk_find_marker(stored) + MARKER_SIZE <= stored.length);

    header->payload_checksum = checksum_of(stored);
    buffer_patch_u32(out, start + CHECKED_HEADER_SIZE - sizeof(uint32_t), header->payload_checksum);
    header->checksum =
        checksum_of(bytes_head(bytes_after(buffer_bytes(out), start), CHECKED_HEADER_SIZE));
    buffer_patch_u32(out, start + CHECKED_HEADER_SIZE, header->checksum);
}
