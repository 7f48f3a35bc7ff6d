/* State goes into packets of its own, except for entries, which the packet that needs them has. */
#include "formats/perfetto/writing/envelope.h"

#include <stdlib.h>

#include "libtrace/base/hash.h"

enum {
    /* Deltas are shorter in microseconds, and a clock may never change its unit. */
    MICROSECOND_CLOCK = TRACE_CLOCK_FIRST_SCOPED,
    NANOSECOND_CLOCK,
    PACKETS_BETWEEN_SNAPSHOTS = 512,
    PACKETS_BETWEEN_RESETS = 1 << 16,
    MOST_ENTRIES = 1 << 16,
};

void envelopes_release(struct envelopes *envelopes)
{
    ARRAY_EACH(place, &envelopes->sequences) {
        struct written_sequence *sequence = *place;
        buffer_release(&sequence->defaults);
        buffer_release(&sequence->thread);
        buffer_release(&sequence->lasting);
        map_release(&sequence->lasting_ids);
        map_release(&sequence->entries);
        free(sequence);
    }
    ARRAY_RELEASE(&envelopes->sequences);
    map_release(&envelopes->numbers);
    map_release(&envelopes->clocks);
    buffer_release(&envelopes->entries);
    outlet_release(&envelopes->outlet);
}

struct written_sequence *envelopes_sequence(struct envelopes *envelopes, uint32_t machine,
                                            uint32_t id)
{
    struct map_entry *number = map_entry(&envelopes->numbers, machine, id);
    if (number && number->value)
        return envelopes->sequences.items[number->value - 1];
    struct written_sequence *sequence = number ? calloc(1, sizeof *sequence) : NULL;
    if (!sequence || !ARRAY_PUSH(&envelopes->sequences, sequence)) {
        free(sequence);
        envelopes->failed = true;
        return NULL;
    }
    number->value = envelopes->sequences.count;
    sequence->machine = machine;
    sequence->id = id;
    return sequence;
}

static uint32_t clock_of(const struct envelopes *envelopes, const struct written_sequence *sequence)
{
    uint64_t clock = map_get(&envelopes->clocks, sequence->machine, 0);
    return clock ? (uint32_t)clock : TRACE_CLOCK_BOOT;
}

struct buffer *envelope_open_plain(struct envelopes *envelopes,
                                   const struct written_sequence *sequence, uint64_t time)
{
    struct buffer *out = outlet_open(&envelopes->outlet);
    if (time != ABSENT) {
        wire_put_varint(out, PACKET_TIMESTAMP, time);
        wire_put_number(out, PACKET_CLOCK,
                        sequence->counts_time ? clock_of(envelopes, sequence) : 0);
    }
    wire_put_number(out, PACKET_SEQUENCE, sequence->id);
    wire_put_number(out, PACKET_MACHINE, sequence->machine);
    return out;
}

static void put_reading(struct buffer *out, uint32_t clock, uint64_t time)
{
    size_t start = wire_open(out, SNAPSHOT_READING);
    wire_put_varint(out, READING_CLOCK, clock);
    wire_put_varint(out, READING_VALUE,
                    clock == MICROSECOND_CLOCK ? time / NANOSECONDS_IN_US : time);
    wire_put_number(out, READING_IS_INCREMENTAL,
                    clock == MICROSECOND_CLOCK || clock == NANOSECOND_CLOCK);
    wire_put_number(out, READING_UNIT, clock == MICROSECOND_CLOCK ? NANOSECONDS_IN_US : 0);
    wire_close(out, start);
}

void envelopes_name_clock(struct envelopes *envelopes, struct written_sequence *sequence,
                          uint32_t clock)
{
    if (!clock || clock == TRACE_CLOCK_BOOT || map_get(&envelopes->clocks, sequence->machine, 0))
        return;
    envelopes->failed |= !map_set(&envelopes->clocks, sequence->machine, 0, clock);
    struct buffer *out = envelope_open_plain(envelopes, sequence, ABSENT);
    size_t start = wire_open(out, PACKET_SNAPSHOT);
    put_reading(out, clock, 0);
    wire_put_varint(out, SNAPSHOT_TRACE_CLOCK, clock);
    wire_close(out, start);
    outlet_close(&envelopes->outlet);
}

static uint32_t counting_clock(const struct written_sequence *sequence)
{
    return sequence->counts_nanoseconds ? NANOSECOND_CLOCK : MICROSECOND_CLOCK;
}

static void put_defaults(const struct written_sequence *sequence, struct buffer *out)
{
    size_t start = wire_open(out, PACKET_DEFAULTS);
    buffer_put(out, buffer_bytes(&sequence->defaults));
    wire_put_number(out, DEFAULTS_CLOCK, sequence->counts_time ? counting_clock(sequence) : 0);
    wire_close(out, start);
}

static void reset(struct envelopes *envelopes, struct written_sequence *sequence)
{
    struct buffer *out = envelope_open_plain(envelopes, sequence, ABSENT);
    wire_put_varint(out, PACKET_FLAGS, SEQUENCE_RESET);
    if (sequence->defaults.length || sequence->counts_time)
        put_defaults(sequence, out);
    if (sequence->lasting.length)
        wire_put_bytes(out, PACKET_INTERNED, buffer_bytes(&sequence->lasting));
    outlet_close(&envelopes->outlet);
    map_clear(&sequence->entries);
    sequence->thread.length = sequence->since_reset = 0;
    sequence->since_snapshot = PACKETS_BETWEEN_SNAPSHOTS;
    sequence->has_begun = true;
}

void envelope_refresh(struct envelopes *envelopes, struct written_sequence *sequence)
{
    if (!sequence->has_begun || sequence->since_reset >= PACKETS_BETWEEN_RESETS ||
        sequence->entries.entries.count >= MOST_ENTRIES)
        reset(envelopes, sequence);
}

/* False at an entry that contradicts the sequence's. */
static bool add_entries(struct envelopes *envelopes, struct written_sequence *sequence,
                        struct bytes entries)
{
    WIRE_EACH(entry, entries) {
        uint64_t hash = hash_bytes(0, entry->bytes) | 1;
        struct map_entry *known =
            map_entry(&sequence->entries, entry->number, wire_find(entry->bytes, ENTRY_ID).value);
        envelopes->failed |= !known;
        if (!known || known->value == hash)
            continue;
        if (known->value)
            return false;
        known->value = hash;
        buffer_put(&envelopes->entries, entry->whole);
    }
    return true;
}

void envelope_need_entries(struct envelopes *envelopes, struct written_sequence *sequence,
                           struct bytes some, struct bytes more)
{
    if (add_entries(envelopes, sequence, some) && add_entries(envelopes, sequence, more))
        return;
    envelopes->entries.length = 0;
    reset(envelopes, sequence);
    add_entries(envelopes, sequence, some);
    add_entries(envelopes, sequence, more);
}

void envelope_need_defaults(struct envelopes *envelopes, struct written_sequence *sequence,
                            struct bytes defaults, bool counts_time)
{
    if (sequence->counts_time >= counts_time &&
        bytes_equal(defaults, buffer_bytes(&sequence->defaults)))
        return;
    sequence->counts_time |= counts_time;
    sequence->defaults.length = 0;
    buffer_put(&sequence->defaults, defaults);
    envelopes->failed |= sequence->defaults.failed;
    put_defaults(sequence, envelope_open_plain(envelopes, sequence, ABSENT));
    outlet_close(&envelopes->outlet);
}

void envelope_need_thread(struct envelopes *envelopes, struct written_sequence *sequence,
                          struct bytes descriptor)
{
    /* Samples count on from the time in it, so such a one is never the same twice. */
    if (!descriptor.length || (bytes_equal(descriptor, buffer_bytes(&sequence->thread)) &&
                               !wire_find(descriptor, THREAD_TIME_US).number))
        return;
    sequence->thread.length = 0;
    buffer_put(&sequence->thread, descriptor);
    envelopes->failed |= sequence->thread.failed;
    wire_put_bytes(envelope_open_plain(envelopes, sequence, ABSENT), PACKET_OLD_THREAD, descriptor);
    outlet_close(&envelopes->outlet);
}

void envelopes_tie_clock(struct envelopes *envelopes, const struct written_sequence *sequence,
                         uint32_t clock, uint64_t reading, uint64_t time)
{
    struct buffer *out = envelope_open_plain(envelopes, sequence, ABSENT);
    size_t start = wire_open(out, PACKET_SNAPSHOT);
    put_reading(out, clock_of(envelopes, sequence), time);
    put_reading(out, clock, reading);
    wire_close(out, start);
    outlet_close(&envelopes->outlet);
}

struct buffer *envelope_open(struct envelopes *envelopes, struct written_sequence *sequence,
                             uint64_t time)
{
    bool counts_on = sequence->counts_time && time != ABSENT && time >= sequence->now;
    if (counts_on && !sequence->counts_nanoseconds && time % NANOSECONDS_IN_US) {
        sequence->counts_nanoseconds = true;
        sequence->since_snapshot = PACKETS_BETWEEN_SNAPSHOTS;
    }
    if (counts_on && sequence->since_snapshot++ >= PACKETS_BETWEEN_SNAPSHOTS) {
        /* After damage, a snapshot is of no use without the defaults that name its clock. */
        put_defaults(sequence, envelope_open_plain(envelopes, sequence, ABSENT));
        outlet_close(&envelopes->outlet);
        envelopes_tie_clock(envelopes, sequence, counting_clock(sequence), time, time);
        sequence->now = time;
        sequence->since_snapshot = 0;
    }
    struct buffer *out = envelope_open_plain(envelopes, sequence, counts_on ? ABSENT : time);
    if (counts_on) {
        wire_put_varint(out, PACKET_TIMESTAMP,
                        (time - sequence->now) /
                            (sequence->counts_nanoseconds ? 1 : NANOSECONDS_IN_US));
        sequence->now = time;
    }
    wire_put_varint(out, PACKET_FLAGS, SEQUENCE_NEEDS_STATE);
    if (envelopes->entries.length)
        wire_put_message(out, PACKET_INTERNED, &envelopes->entries);
    envelopes->failed |= envelopes->entries.failed;
    sequence->since_reset++;
    return out;
}
