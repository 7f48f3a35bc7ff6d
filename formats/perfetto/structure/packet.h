/* Finding packets in bytes, and what each has beside its payload. */
#ifndef FORMATS_PERFETTO_STRUCTURE_PACKET_H
#define FORMATS_PERFETTO_STRUCTURE_PACKET_H

#include "formats/perfetto/structure/fields.h"
#include "libtrace/base/wire.h"

/* The messages in a packet that are state for the packets after it, and the one that is not. */
enum packet_part {
    PART_INTERNED,
    PART_DEFAULTS,
    PART_SNAPSHOT,
    PART_DESCRIPTOR,
    PART_OLD_PROCESS,
    PART_OLD_THREAD,
    PART_OWN,
    PART_PAYLOAD,
    PART_COUNT,
};

struct packet {
    struct bytes framed; /* with its tag and length */
    struct bytes fields;
    uint64_t timestamp;
    uint32_t clock;
    uint32_t sequence;
    uint32_t machine;
    uint32_t flags;
    unsigned payload_field; /* 0 if there is none */
    unsigned parts_present; /* a bit for each */
    bool has_timestamp;
    bool follows_loss;
    struct bytes parts[PART_COUNT]; /* only those that are present are set */
};

enum {
    PACKET_HEAD_SIZE = 1 + VARINT_MAX_SIZE
};

static inline bool packet_has(const struct packet *packet, enum packet_part part)
{
    return packet->parts_present & 1U << part;
}

static inline bool packet_is_compressed(const struct packet *packet)
{
    return packet->payload_field == PACKET_ZLIB || packet->payload_field == PACKET_ZSTD;
}

/* Whether a writer makes this field of a packet anew, and does not copy it. */
bool packet_field_is_envelope(unsigned number);

/* The size of the packet that starts here, by its first bytes; 0 if none can. */
size_t packet_size(struct bytes bytes);

/* Takes the packet that the bytes start with. False unless it is all there, and sound in every
 * message that is known. */
bool packet_take(struct bytes bytes, struct packet *packet);

/* How many sound packets in a row, up to `most`, the bytes start with; 0 unless one of them has
 * what other messages lack. `*end` is where they end. */
size_t packets_count(struct bytes bytes, size_t most, size_t *end);

/* The first place before `before` from which packets go on, or `before`. A few in a row are needed,
 * unless they reach the end of the bytes. */
size_t packets_find(struct bytes bytes, size_t before);

#endif
