/* A walk of its own through the buffered input, which takes nothing. */
#include "formats/perfetto/reading/scout.h"

#include "formats/perfetto/reading/states.h"
#include "formats/perfetto/reading/unpack.h"

enum {
    SCOUTING_PER_BYTE = 2,
    SCOUTINGS_IN_ADVANCE = 16,
};

struct scouting {
    struct perfetto_reader *reader;
    bool is_after_damage;
    struct buffer unpacked;
};

static void compare_entries(struct sequence *sequence, struct bytes interned)
{
    WIRE_EACH(entry, interned) {
        if (sequence_contradicts(sequence, entry))
            sequence_forget_entries(sequence);
    }
}

static void mend_sequence(struct perfetto_reader *reader, const struct packet *packet)
{
    struct sequence *sequence = reader->sequence;
    if (packet->flags & SEQUENCE_RESET)
        sequence->scouted = reader->scoutings;
    if (packet_has(packet, PART_INTERNED) && sequence->scouted != reader->scoutings)
        compare_entries(sequence, packet->parts[PART_INTERNED]);
    if (packet_has(packet, PART_DEFAULTS) && !sequence->has_defaults)
        sequence_take_defaults(sequence, packet->parts[PART_DEFAULTS]);
    if (!packet_has(packet, PART_SNAPSHOT) || clocks_are_settled(&reader->clocks, packet->machine))
        return;
    struct buffer shared = {0};
    if (snapshot_put_shared(packet->parts[PART_SNAPSHOT], &shared))
        take_snapshot(reader, buffer_bytes(&shared));
    buffer_release(&shared);
}

static void inspect(const struct scouting *scouting, const struct packet *packet)
{
    struct perfetto_reader *reader = scouting->reader;
    bool has_track = packet_has(packet, PART_DESCRIPTOR) &&
                     !tracks_find(&reader->tracks, packet->machine,
                                  wire_find(packet->parts[PART_DESCRIPTOR], TRACK_UUID).value);
    if (!has_track && !scouting->is_after_damage)
        return;
    reader->sequence =
        reader_sequence(reader, (struct clock_scope){packet->machine, packet->sequence});
    if (reader->sequence && has_track)
        take_descriptor(reader, packet->parts[PART_DESCRIPTOR]);
    if (reader->sequence && scouting->is_after_damage)
        mend_sequence(reader, packet);
}

static void walk(struct scouting *scouting, struct bytes rest, bool is_unpacked)
{
    uint64_t *scouted = &scouting->reader->scouted_bytes;
    for (uint64_t end = *scouted + SCOUTED_SIZE; rest.length && *scouted < end;) {
        struct packet packet;
        bool is_sound = packet_take(rest, &packet);
        size_t size = is_sound ? packet.framed.length
                               : 1 + packets_find(bytes_after(rest, 1), rest.length - 1);
        rest = bytes_after(rest, size);
        *scouted += size;
        if (is_sound && !packet_is_compressed(&packet))
            inspect(scouting, &packet);
        else if (is_sound && !is_unpacked &&
                 packets_unpack(packet.payload_field, packet.parts[PART_PAYLOAD],
                                &scouting->unpacked))
            walk(scouting, buffer_bytes(&scouting->unpacked), true);
    }
}

static void scout(struct perfetto_reader *reader, bool is_after_damage)
{
    if (reader->scouted_bytes >
        reader->input->offset * SCOUTING_PER_BYTE + (uint64_t)SCOUTINGS_IN_ADVANCE * SCOUTED_SIZE)
        return;
    struct scouting scouting = {reader, is_after_damage, {0}};
    struct sequence *current = reader->sequence;
    unsigned parts = reader->packet.parts_present;
    reader->packet.parts_present &= ~(1U << PART_OWN);
    reader->scoutings++;
    walk(&scouting, bytes_after(buffer_bytes(&reader->inner), reader->inner_taken), true);
    walk(&scouting, bytes_head(input_peek(reader->input, SCOUTED_SIZE), SCOUTED_SIZE), false);
    reader->packet.parts_present = parts;
    reader->sequence = current;
    reader->batch->failed |= scouting.unpacked.failed;
    buffer_release(&scouting.unpacked);
}

void scout_for_tracks(struct perfetto_reader *reader)
{
    reader_hold_packet(reader);
    scout(reader, false);
}

void scout_after_damage(struct perfetto_reader *reader)
{
    scout(reader, true);
}
