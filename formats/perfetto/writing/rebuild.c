/* Sequences, tracks and entries keep their ids, so a payload needs no translation. */
#include "formats/perfetto/writing/rebuild.h"

#include "formats/perfetto/writing/payload.h"
#include "libtrace/base/hash.h"
#include "libtrace/model/timeline.h"

enum {
    MACHINES_IN_A_SLOT = 1 << 16,
    MOST_SAID = 1 << 18, /* forgetting only repeats descriptors */
    TREE_SIZE = 64 * KIB,
};

void rebuilder_release(struct rebuilder *rebuilder)
{
    bundles_release(&rebuilder->bundles);
    map_release(&rebuilder->said);
    buffer_release(&rebuilder->tree);
}

static struct written_sequence *sequence_of(struct envelopes *envelopes,
                                            struct packet_placement placement,
                                            const struct packet_source *source)
{
    /* The reader sets the pids of machines apart by their low digits. */
    uint32_t machine = source->machine * (placement.slot ? MACHINES_IN_A_SLOT : 1) + placement.slot;
    struct written_sequence *sequence =
        envelopes_sequence(envelopes, machine, source->sequence ^ placement.slot << SLOT_SHIFT);
    if (sequence)
        envelopes_name_clock(envelopes, sequence, source->clock);
    return sequence;
}

static bool is_news(struct rebuilder *rebuilder, struct envelopes *envelopes, uint32_t machine,
                    uint64_t subject, struct bytes content)
{
    if (rebuilder->said.entries.count >= MOST_SAID)
        map_clear(&rebuilder->said);
    struct map_entry *said = map_entry(&rebuilder->said, machine, subject);
    uint64_t hash = hash_bytes(0, content) | 1;
    envelopes->failed |= !said;
    if (!said || said->value == hash)
        return false;
    said->value = hash;
    return true;
}

static void flush_tree(struct rebuilder *rebuilder, struct envelopes *envelopes)
{
    if (!rebuilder->tree.length)
        return;
    envelopes->failed |= rebuilder->tree.failed;
    wire_put_message(envelope_open_plain(envelopes, rebuilder->tree_sequence, rebuilder->tree_time),
                     PACKET_PROCESS_TREE, &rebuilder->tree);
    outlet_close(&envelopes->outlet);
}

void rebuilder_flush(struct rebuilder *rebuilder, struct envelopes *envelopes)
{
    flush_tree(rebuilder, envelopes);
    bundles_flush(&rebuilder->bundles, envelopes);
}

/* For what has a time, but no place among the rows. */
static uint64_t own_time(struct packet_placement placement, const struct packet_source *source)
{
    uint64_t time = source->skew + placement.shift;
    return !(source->flags & PACKET_HAS_TIME) ? ABSENT : time > INT64_MAX ? 0 : time;
}

static void add_tree_entry(struct rebuilder *rebuilder, struct envelopes *envelopes,
                           struct written_sequence *sequence, uint64_t time, struct bytes entry)
{
    if (rebuilder->tree_sequence != sequence || rebuilder->tree_time != time ||
        rebuilder->tree.length >= TREE_SIZE)
        flush_tree(rebuilder, envelopes);
    rebuilder->tree_sequence = sequence;
    rebuilder->tree_time = time;
    buffer_put(&rebuilder->tree, entry);
}

static void put_plain(struct envelopes *envelopes, const struct written_sequence *sequence,
                      uint64_t time, struct bytes fields)
{
    buffer_put(envelope_open_plain(envelopes, sequence, time), fields);
    outlet_close(&envelopes->outlet);
}

static void put_tracks(struct rebuilder *rebuilder, struct envelopes *envelopes,
                       const struct written_sequence *sequence, struct bytes tracks)
{
    WIRE_EACH(track, tracks) {
        if (is_news(rebuilder, envelopes, sequence->machine,
                    wire_find(track->bytes, TRACK_UUID).value, track->bytes))
            put_plain(envelopes, sequence, ABSENT, track->whole);
    }
}

/* A merge moves the rows against the wall clock, and so all other clocks with them. */
static void put_snapshot(struct envelopes *envelopes, const struct written_sequence *sequence,
                         uint64_t shift, struct bytes snapshot)
{
    struct buffer *out = envelope_open_plain(envelopes, sequence, ABSENT);
    size_t start = wire_open(out, PACKET_SNAPSHOT);
    WIRE_EACH(reading, snapshot) {
        if (reading->number != SNAPSHOT_READING)
            continue;
        bool moves = wire_find(reading->bytes, READING_CLOCK).value > TRACE_CLOCK_COARSE_WALL;
        uint64_t unit = MAX(wire_find(reading->bytes, READING_UNIT).value, 1);
        size_t inner = wire_open(out, SNAPSHOT_READING);
        WIRE_EACH(field, reading->bytes) {
            if (field->number == READING_VALUE && moves && unit == 1)
                wire_put_varint(out, READING_VALUE, field->value + shift);
            else
                buffer_put(out, field->whole);
        }
        wire_close(out, inner);
    }
    wire_close(out, start);
    outlet_close(&envelopes->outlet);
}

/* A later entry of the same id replaces it, which takes a reset. */
static void put_lasting_entry(struct envelopes *envelopes, struct written_sequence *sequence,
                              struct bytes entry)
{
    struct wire_field added = {0};
    struct cursor cursor = cursor_over(entry, ORDER_LITTLE);
    if (!wire_take(&cursor, &added))
        return;
    uint64_t id = wire_find(added.bytes, ENTRY_ID).value;
    struct map_entry *known = map_entry(&sequence->lasting_ids, added.number, id);
    envelopes->failed |= !known;
    if (known && known->value++) {
        struct buffer others = {0};
        WIRE_EACH(field, buffer_bytes(&sequence->lasting)) {
            if (field->number != added.number || wire_find(field->bytes, ENTRY_ID).value != id)
                buffer_put(&others, field->whole);
        }
        buffer_release(&sequence->lasting);
        sequence->lasting = others;
        sequence->has_begun = false;
    }
    envelope_refresh(envelopes, sequence);
    buffer_put(&sequence->lasting, entry);
    buffer_put(&envelopes->entries, entry);
    envelopes->failed |= sequence->lasting.failed;
    envelope_open(envelopes, sequence, ABSENT);
    outlet_close(&envelopes->outlet);
}

static void put_packet(struct rebuilder *rebuilder, struct envelopes *envelopes,
                       struct written_sequence *sequence, const tbt_batch *batch,
                       const struct sample *row, const struct packet_source *source)
{
    envelope_refresh(envelopes, sequence);
    envelope_need_entries(envelopes, sequence, source->entries, source->argument_entries);
    envelope_need_defaults(envelopes, sequence, source->defaults,
                           wire_find(source->content, PACKET_TRACK_EVENT).number);
    put_tracks(rebuilder, envelopes, sequence, source->tracks);
    envelope_need_thread(envelopes, sequence, source->thread);

    struct row_changes whole = changes_of_row(batch, row);
    bool is_halved = row->shape == SHAPE_SPAN && whole.marks;
    bool has_time = source->flags & PACKET_HAS_TIME && row->time != ABSENT;
    for (unsigned half = 0; half <= is_halved; half++) {
        enum row_shape shape = !is_halved ? row->shape : half ? SHAPE_END : SHAPE_BEGIN;
        struct row_changes changes = is_halved ? changes_of_half(whole, shape) : whole;
        uint64_t time = half ? row_end(row) : row->time;
        struct buffer *out =
            envelope_open(envelopes, sequence, has_time ? time + source->skew : ABSENT);
        payload_put(source, row, shape, &changes, out);
        changes_put(&changes, time, out);
        outlet_close(&envelopes->outlet);
    }
}

void rebuild_row(struct rebuilder *rebuilder, struct envelopes *envelopes,
                 struct packet_placement placement, const tbt_batch *batch,
                 const struct sample *row, const struct packet_source *source)
{
    struct written_sequence *sequence = sequence_of(envelopes, placement, source);
    if (!sequence)
        return;
    if (source->holds != HOLDS_TREE_ENTRY)
        flush_tree(rebuilder, envelopes);
    switch (source->holds) {
    case HOLDS_PACKET:
        if (source->flags & PACKET_IS_ORIGINAL)
            put_packet(rebuilder, envelopes, sequence, batch, row, source);
        else if (!placement.shift || row->shape != SHAPE_STATE) /* which names an unmoved time */
            put_plain(envelopes, sequence, ABSENT, source->content);
        break;
    case HOLDS_TREE_ENTRY:
        add_tree_entry(rebuilder, envelopes, sequence, own_time(placement, source),
                       source->content);
        break;
    case HOLDS_DESCRIPTOR:
        envelope_refresh(envelopes, sequence);
        put_tracks(rebuilder, envelopes, sequence, source->tracks);
        envelope_need_thread(envelopes, sequence, source->thread);
        if (source->content.length)
            put_plain(envelopes, sequence, ABSENT, source->content);
        break;
    case HOLDS_ENTRY:
        put_lasting_entry(envelopes, sequence, source->content);
        break;
    case HOLDS_SNAPSHOT:
        if (is_news(rebuilder, envelopes, sequence->machine,
                    hash_bytes(PACKET_SNAPSHOT, source->content), source->content))
            put_snapshot(envelopes, sequence, placement.shift, source->content);
        break;
    default:
        bundles_add(&rebuilder->bundles, envelopes, sequence, batch, row, source);
    }
}

void rebuild_global(struct rebuilder *rebuilder, struct envelopes *envelopes,
                    struct packet_placement placement, const struct packet_source *source)
{
    struct written_sequence *sequence = sequence_of(envelopes, placement, source);
    if (sequence && is_news(rebuilder, envelopes, sequence->machine,
                            hash_bytes(source->skew, source->content), source->content))
        put_plain(envelopes, sequence, own_time(placement, source), source->content);
}
