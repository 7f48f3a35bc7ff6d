/* Makes parity, and rebuilds chunks from it. */
#include "formats/tb/container/parity.h"

enum {
    /* Where it costs at most this share of the segment, parity is made wide enough for a far larger
     * hole, such as a few of a disk's blocks. */
    GENEROUS_WIDTH = 384 * KIB,
    GENEROUS_SHARE = 12,
    VECTOR_SIZE = 32,
};

static void fold(uint8_t *restrict parity, size_t width, size_t offset, struct bytes bytes)
{
    for (size_t place = offset % width; bytes.length; place = 0) {
        size_t length = MIN(bytes.length, width - place);
        /* A fixed count is what lets the compiler use vector instructions. */
        size_t done = 0;
        for (; done + VECTOR_SIZE <= length; done += VECTOR_SIZE) {
            for (size_t i = 0; i < VECTOR_SIZE; i++)
                parity[place + done + i] ^= bytes.data[done + i];
        }
        for (; done < length; done++)
            parity[place + done] ^= bytes.data[done];
        bytes = bytes_after(bytes, length);
    }
}

void parity_encode(struct bytes covered, size_t largest_chunk, struct buffer *payload)
{
    /* One spot can take the end of one chunk, the start of another, and small ones between. */
    size_t width = MAX(2 * largest_chunk + SPOT_SIZE,
                       MIN(covered.length / GENEROUS_SHARE, (size_t)GENEROUS_WIDTH));
    width = MIN(width, covered.length);
    buffer_put_u32(payload, (uint32_t)covered.length);
    buffer_put_zeros(payload, width);
    if (width && !payload->failed)
        fold(payload->data + payload->length - width, width, 0, covered);
}

bool parity_decode(struct bytes payload, struct parity *parity)
{
    struct cursor cursor = cursor_over(payload, ORDER_LITTLE);
    *parity = (struct parity){.covered = cursor_u32(&cursor)};
    buffer_put(&parity->residue, cursor_rest(&cursor));
    return parity->residue.length >= CHUNK_HEADER_SIZE;
}

void parity_take_out(struct parity *parity, size_t offset, struct bytes chunk)
{
    fold(parity->residue.data, parity->residue.length, offset, chunk);
}

static void unfold(const struct parity *parity, size_t offset, size_t length, struct buffer *out)
{
    struct bytes residue = buffer_bytes(&parity->residue);
    struct bytes first = bytes_head(bytes_after(residue, offset % residue.length), length);
    out->length = 0;
    buffer_put(out, first);
    buffer_put(out, bytes_head(residue, length - first.length));
}

/* Where two missing bytes share a place, the residue is neither, and the checksums tell. */
bool parity_rebuild(const struct parity *parity, size_t place, struct chunk_header *header,
                    struct buffer *chunk)
{
    unfold(parity, place, CHUNK_HEADER_SIZE, chunk);
    if (!chunk_header_decode(buffer_bytes(chunk), header) ||
        header->offset % parity->residue.length != place ||
        chunk_size(header) > parity->residue.length ||
        header->offset + chunk_size(header) > parity->covered)
        return false;
    unfold(parity, place, chunk_size(header), chunk);
    return chunk_is_intact(buffer_bytes(chunk), header);
}
