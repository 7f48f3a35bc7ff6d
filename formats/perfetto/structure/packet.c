/* A file has no checksums, so a packet is judged by its structure. */
#include "formats/perfetto/structure/packet.h"

#include "formats/perfetto/structure/schema.h"
#include "libtrace/base/limits.h"

enum {
    PACKET_TAG = TRACE_PACKET << WIRE_TYPE_BITS | WIRE_NESTED,
    CONVINCING_RUN = 3,
};

bool packet_field_is_envelope(unsigned number)
{
    switch (number) {
    case PACKET_TIMESTAMP:
    case PACKET_CLOCK:
    case PACKET_SEQUENCE:
    case PACKET_FLAGS:
    case PACKET_MACHINE:
    case PACKET_OLD_RESET:
    case PACKET_FOLLOWS_LOSS:
    case PACKET_IS_FIRST:
    case PACKET_INTERNED:
    case PACKET_DEFAULTS:
    case PACKET_SNAPSHOT:
    case PACKET_DESCRIPTOR:
    case PACKET_OLD_PROCESS:
    case PACKET_OLD_THREAD:
    case PACKET_OWN:
        return true;
    default:
        return false;
    }
}

static inline size_t take_head(struct cursor *cursor)
{
    bool has_tag = cursor_u8(cursor) == PACKET_TAG;
    uint64_t length = cursor_varint(cursor);
    return has_tag && !cursor->failed && length <= LIMIT_RECORD_SIZE
               ? cursor->position + (size_t)length
               : 0;
}

size_t packet_size(struct bytes bytes)
{
    struct cursor cursor = cursor_over(bytes, ORDER_LITTLE);
    return take_head(&cursor);
}

static inline bool take_part(struct packet *packet, enum packet_part part,
                             const struct wire_field *field)
{
    packet->parts[part] = field->bytes;
    packet->parts_present |= 1U << part;
    return field->is_nested && payload_is_sound(field->number, field->bytes);
}

static inline bool take_field(struct packet *packet, const struct wire_field *field)
{
    switch (field->number) {
    case PACKET_TIMESTAMP:
        packet->timestamp = field->value;
        packet->has_timestamp = true;
        break;
    case PACKET_CLOCK:
        packet->clock = (uint32_t)field->value;
        break;
    case PACKET_SEQUENCE:
        packet->sequence = (uint32_t)field->value;
        break;
    case PACKET_MACHINE:
        packet->machine = (uint32_t)field->value;
        break;
    case PACKET_FLAGS:
        packet->flags |= (uint32_t)field->value;
        break;
    case PACKET_OLD_RESET:
        packet->flags |= field->value ? SEQUENCE_RESET : 0;
        break;
    case PACKET_FOLLOWS_LOSS:
        packet->follows_loss = field->value != 0;
        break;
    case PACKET_TRUSTED_UID:
    case PACKET_TRUSTED_PID:
    case PACKET_IS_FIRST:
        break;
    case PACKET_INTERNED:
        return take_part(packet, PART_INTERNED, field);
    case PACKET_DEFAULTS:
        return take_part(packet, PART_DEFAULTS, field);
    case PACKET_SNAPSHOT:
        return take_part(packet, PART_SNAPSHOT, field);
    case PACKET_DESCRIPTOR:
        return take_part(packet, PART_DESCRIPTOR, field);
    case PACKET_OLD_PROCESS:
        return take_part(packet, PART_OLD_PROCESS, field);
    case PACKET_OLD_THREAD:
        return take_part(packet, PART_OLD_THREAD, field);
    case PACKET_OWN:
        return take_part(packet, PART_OWN, field);
    default:
        /* A number that a later release adds has a field above those of today's payloads. */
        if (!field->is_nested)
            return field->number > PACKET_MACHINE;
        packet->payload_field = field->number;
        return take_part(packet, PART_PAYLOAD, field);
    }
    return field->type == WIRE_VARINT;
}

bool packet_take(struct bytes bytes, struct packet *packet)
{
    struct cursor cursor = cursor_over(bytes, ORDER_LITTLE);
    size_t size = take_head(&cursor);
    if (!size || size > bytes.length)
        return false;
    memset(packet, 0, offsetof(struct packet, parts));
    packet->framed = bytes_head(bytes, size);
    packet->fields = bytes_after(packet->framed, cursor.position);
    cursor.length = size;
    for (struct wire_field field; wire_take(&cursor, &field);) {
        if (!take_field(packet, &field))
            return false;
    }
    return !cursor.failed;
}

/* Many messages are lists in the field 1, as a file is. */
static bool is_telling(const struct packet *packet)
{
    bool has_content = packet->parts_present || packet->flags;
    return (has_content && (packet->sequence || packet->has_timestamp)) ||
           packet_has(packet, PART_DESCRIPTOR) || packet_has(packet, PART_OWN) ||
           packet_is_compressed(packet) ||
           (packet->payload_field == PACKET_FTRACE &&
            wire_find(packet->parts[PART_PAYLOAD], BUNDLE_EVENT).is_nested);
}

size_t packets_count(struct bytes bytes, size_t most, size_t *end)
{
    size_t count = 0;
    bool is_told = false;
    struct packet packet;
    for (*end = 0; count < most && packet_take(bytes_after(bytes, *end), &packet); count++) {
        is_told |= is_telling(&packet);
        *end += packet.framed.length;
    }
    return is_told ? count : 0;
}

static bool starts_run(struct bytes bytes)
{
    struct packet first;
    if (!packet_take(bytes, &first) || !is_telling(&first))
        return false;
    size_t end;
    return packets_count(bytes, CONVINCING_RUN, &end) == CONVINCING_RUN ||
           packet_is_compressed(&first) || end == bytes.length ||
           packet_size(bytes_after(bytes, end)) > bytes.length - end;
}

size_t packets_find(struct bytes bytes, size_t before)
{
    for (size_t place = 0; place < before; place++) {
        const uint8_t *tag = memchr(bytes.data + place, PACKET_TAG, before - place);
        if (!tag)
            break;
        place = (size_t)(tag - bytes.data);
        if (starts_run(bytes_after(bytes, place)))
            return place;
    }
    return before;
}
