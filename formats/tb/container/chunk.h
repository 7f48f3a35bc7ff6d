/* The chunk, of which a .tb is made. doc/tb-format.md is the specification. */
#ifndef FORMATS_TB_CONTAINER_CHUNK_H
#define FORMATS_TB_CONTAINER_CHUNK_H

#include "libtrace/model/batch.h"

#define CHUNK_MARKER "\x89TBCH\r\n\x1a"

enum {
    TB_VERSION = 1,
    MARKER_SIZE = 8,
    CHUNK_HEADER_SIZE = 92,
    FOOTER_SIZE = CHUNK_HEADER_SIZE + 8,
    /* The largest damage that parity is laid out to repair, wherever it falls. */
    SPOT_SIZE = 4096,
};

enum chunk_kind {
    CHUNK_DATA = 1,
    CHUNK_RESTATEMENT = 2,
    CHUNK_PARITY = 3,
    CHUNK_INDEX = 4,
    CHUNK_FOOTER = 5,
};

enum chunk_flag {
    CHUNK_OPTIONAL = 1 << 0, /* a reader that does not know the kind may skip it */
    CHUNK_CLOSING = 1 << 1,  /* no samples follow in this file */
};

struct chunk_header {
    uint8_t version;
    uint8_t kind;
    uint16_t flags;
    uint32_t length; /* of the payload */
    uint64_t file_id;
    /* The chunk's number in its file, from 0. */
    uint64_t sequence;
    /* Where the chunk's segment starts in the file, and where the chunk starts in that segment. */
    uint64_t segment;
    uint32_t offset;
    /* The payload is stored XORed with this, which is chosen so that it holds no marker. */
    uint32_t mask;
    uint64_t ordinal; /* how many samples came before */
    uint64_t samples;
    struct time_range time;
    uint32_t previous_checksum;
    uint32_t payload_checksum;
    uint32_t checksum;
};

/* False unless the bytes start with a header whose checksum holds. */
bool chunk_header_decode(struct bytes bytes, struct chunk_header *header);

/* Whether `bytes` hold the whole of the chunk whose header this is. */
bool chunk_is_intact(struct bytes bytes, const struct chunk_header *header);

/* Replaces the content of `out` with the unmasked payload of an intact chunk, and gives it. */
struct bytes chunk_copy_payload(struct bytes bytes, const struct chunk_header *header,
                                struct buffer *out);

/* Appends a chunk to `out`, and fills in `length`, `mask`, `payload_checksum` and `checksum`. */
void chunk_encode(struct chunk_header *header, struct bytes payload, struct buffer *out);

/* The offset of the first marker, or of the beginning of one that the end of `bytes` cuts off. If
 * there is neither, the length of `bytes`. */
size_t chunk_find_marker(struct bytes bytes);

static inline size_t chunk_size(const struct chunk_header *header)
{
    return CHUNK_HEADER_SIZE + (size_t)header->length;
}

static inline uint64_t chunk_file_offset(const struct chunk_header *header)
{
    return header->segment + header->offset;
}

#endif
