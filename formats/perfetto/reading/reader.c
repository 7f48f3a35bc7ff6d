/* Takes one packet after another: first the state in it, then its time, then its payload. */
#include "formats/perfetto/reading/reader.h"

#include "formats/perfetto/reading/carried.h"
#include "formats/perfetto/reading/damage.h"
#include "formats/perfetto/reading/ftrace.h"
#include "formats/perfetto/reading/perf_sample.h"
#include "formats/perfetto/reading/states.h"
#include "formats/perfetto/reading/track_event.h"
#include "formats/perfetto/reading/unpack.h"
#include "formats/perfetto/structure/own.h"

enum {
    IDENTIFYING_SIZE = MIB,
    CONVINCING_AT_START = 4,
    CONVINCING_ELSEWHERE = 16,
    /* In a PACKET_SERVICE_EVENT. They let Perfetto sort early, and hold only in the file's order.
     */
    SERVICE_FLUSHED = 3,
    SERVICE_BUFFERS_READ = 4,
};

/* As a delta in microseconds, this would be hours; as a time, it is seconds after a boot. */
#define SURELY_NO_DELTA UINT64_C(10000000000)

enum bid perfetto_bid(struct bytes head, const char *name)
{
    size_t end;
    size_t count = packets_count(head, CONVINCING_AT_START, &end);
    if (count == CONVINCING_AT_START ||
        (count && packet_size(bytes_after(head, end)) >= head.length - end))
        return BID_LIKELY;
    size_t place = packets_find(head, head.length);
    struct packet first;
    if (packets_count(bytes_after(head, place), CONVINCING_ELSEWHERE, &end) == CONVINCING_ELSEWHERE)
        return BID_LIKELY;
    bool is_named = bytes_end_with(bytes_of_text(name), ".pftrace") ||
                    bytes_end_with(bytes_of_text(name), ".perfetto-trace");
    bool has_compressed =
        packet_take(bytes_after(head, place), &first) && packet_is_compressed(&first);
    return count || has_compressed || (is_named && place < head.length) ? BID_REMAINS : BID_NONE;
}

/* False if the packet leans on what the recorder has lost. Perfetto skips those too. */
static inline bool follow_standing(struct perfetto_reader *reader)
{
    const struct packet *packet = &reader->packet;
    struct sequence *sequence = reader->sequence;
    if (packet->flags & SEQUENCE_RESET)
        sequence_reset(sequence);
    else if (packet->follows_loss)
        sequence->standing = STANDING_DROPPED;
    if (sequence->standing == STANDING_SOUND || !(packet->flags & SEQUENCE_NEEDS_STATE))
        return true;
    if (sequence->standing == STANDING_DROPPED)
        return false;
    if (!reader->has_damage) {
        reader_hold_packet(reader);
        note_missing_start(reader);
    }
    sequence->standing = STANDING_SOUND;
    sequence->lacks_defaults = !sequence->has_defaults;
    if (sequence->lacks_defaults)
        sequence_take_unknown_track(sequence);
    return true;
}

static void take_states(struct perfetto_reader *reader)
{
    const struct packet *packet = &reader->packet;
    if (packet_has(packet, PART_OWN) && !packet->payload_field)
        take_own(reader, packet->parts[PART_OWN]);
    if (packet_has(packet, PART_DEFAULTS))
        sequence_take_defaults(reader->sequence, packet->parts[PART_DEFAULTS]);
    if (packet_has(packet, PART_INTERNED))
        take_interned(reader, packet->parts[PART_INTERNED]);
    if (packet_has(packet, PART_SNAPSHOT))
        take_snapshot(reader, packet->parts[PART_SNAPSHOT]);
    if (packet_has(packet, PART_DESCRIPTOR))
        take_descriptor(reader, packet->parts[PART_DESCRIPTOR]);
    if (packet_has(packet, PART_OLD_PROCESS))
        take_old_process(reader, packet->parts[PART_OLD_PROCESS]);
    if (packet_has(packet, PART_OLD_THREAD))
        take_old_thread(reader, packet->parts[PART_OLD_THREAD]);
}

/* Without a clock, Perfetto takes a timestamp as it is. */
static inline uint64_t time_of_packet(struct perfetto_reader *reader)
{
    const struct packet *packet = &reader->packet;
    const struct sequence *sequence = reader->sequence;
    uint32_t clock = packet->clock ? packet->clock : sequence->clock;
    if (!packet->has_timestamp || packet_has(packet, PART_SNAPSHOT))
        return ABSENT;
    if (clock)
        return clocks_convert(&reader->clocks, sequence->scope, clock, packet->timestamp);
    bool may_be_delta =
        (sequence->lacks_defaults || (reader->has_damage && !sequence->has_defaults)) &&
        packet->timestamp <
            MIN(SURELY_NO_DELTA, reader->latest ? reader->latest / 2 : SURELY_NO_DELTA);
    return may_be_delta || packet->timestamp > INT64_MAX ? ABSENT : packet->timestamp;
}

/* What only helps to read the file as it is laid out. */
static bool is_signpost(const struct packet *packet)
{
    struct bytes payload = packet->parts[PART_PAYLOAD];
    return packet->payload_field == PACKET_SYNC_MARKER ||
           (packet->payload_field == PACKET_SERVICE_EVENT &&
            (wire_find(payload, SERVICE_FLUSHED).number ||
             wire_find(payload, SERVICE_BUFFERS_READ).number));
}

/* False if it cannot be placed in time. */
static inline bool take_payload(struct perfetto_reader *reader, uint64_t time)
{
    const struct packet *packet = &reader->packet;
    if (packet->payload_field == PACKET_TRACK_EVENT)
        return take_track_event(reader, time);
    if (packet->payload_field == PACKET_FTRACE)
        return take_ftrace(reader);
    if (packet->payload_field == PACKET_PROCESS_TREE) {
        take_process_tree(reader, packet->parts[PART_PAYLOAD], time);
        return true;
    }
    if (!packet->payload_field || is_signpost(packet) || take_global(reader, time))
        return true;
    if (packet->has_timestamp && time == ABSENT)
        return false;
    if (packet->payload_field == PACKET_FRAME_TIMELINE)
        take_frame_timeline(reader, time);
    else if (packet->payload_field != PACKET_PERF_SAMPLE || time == ABSENT ||
             !take_perf_sample(reader, time))
        take_carried(reader, time);
    return true;
}

static inline void take_packet(struct perfetto_reader *reader)
{
    const struct packet *packet = &reader->packet;
    struct sequence *sequence = reader->sequence;
    if (!sequence || sequence->scope.sequence != packet->sequence ||
        sequence->scope.machine != packet->machine)
        sequence = reader->sequence =
            reader_sequence(reader, (struct clock_scope){packet->machine, packet->sequence});
    if (!sequence)
        return;
    reader->packet_is_row = false;
    bool is_usable = follow_standing(reader);
    if (is_usable && packet->parts_present & ~(1U << PART_PAYLOAD))
        take_states(reader);
    bool is_placed = is_usable && take_payload(reader, time_of_packet(reader));
    if (!is_placed && packet->payload_field)
        ++*(is_usable && reader->has_damage ? &reader->unplaced : &reader->dropped);
    if (reader->keeps_originals && !reader->packet_is_row)
        batch_add_original(reader->batch, reader->names.run, packet->framed);
    reader->batch->failed |= sequence_has_failed(sequence);
}

static void open_compressed(struct perfetto_reader *reader)
{
    const struct packet *packet = &reader->packet;
    struct catalog *catalog = catalog_of(reader);
    bool is_sound =
        packets_unpack(packet->payload_field, packet->parts[PART_PAYLOAD], &reader->inner);
    reader->inner_offset = reader->input->offset;
    reader->inner_taken = 0;
    reader->inner_is_cut = false;
    input_take(reader->input, packet->framed.length);
    if (!is_sound) {
        reader->inner.length = 0;
        pass_inner_damage(reader);
    }
    if (!run_number(catalog, reader->names.run, PROPERTY_COMPRESSED)) {
        run_set_number(catalog, reader->names.run, PROPERTY_COMPRESSED, 1);
        batch_announce_run(reader->batch, reader->names.run);
    }
}

static inline void step_inside(struct perfetto_reader *reader)
{
    struct packet *packet = &reader->packet;
    if (!packet_take(bytes_after(buffer_bytes(&reader->inner), reader->inner_taken), packet) ||
        packet_is_compressed(packet)) {
        pass_inner_damage(reader);
        return;
    }
    take_packet(reader);
    reader->inner_taken += packet->framed.length;
}

/* Peeks at the next packet, and at the byte after it where that tells of damage. */
static struct bytes peek_packet(struct input *input)
{
    struct bytes rest = input_peek(input, 2);
    for (size_t wanted = 3; !packet_size(rest) && wanted <= PACKET_HEAD_SIZE; wanted++)
        rest = input_peek(input, wanted);
    size_t size = packet_size(rest);
    rest = input_peek(input, size);
    return size && rest.data && rest.length == size && rest.data[size - 1] == 0
               ? input_peek(input, size + 1)
               : rest;
}

static inline void step(struct perfetto_reader *reader)
{
    struct input *input = reader->input;
    struct packet *packet = &reader->packet;
    struct bytes rest = input_buffered(input);
    bool is_sound = packet_take(rest, packet);
    if (!is_sound || packet->framed.length == rest.length) {
        size_t wanted = MAX(packet_size(rest), (size_t)2);
        if (input->is_pipe && rest.length < wanted && input_stalls(input, wanted)) {
            reader->batch->flags |= BATCH_FLUSH;
            return;
        }
        rest = peek_packet(input);
        is_sound = packet_take(rest, packet);
    }
    if (!rest.length) {
        reader->has_ended = true;
        note_counted_losses(reader);
    } else if (!is_sound || packet_is_zeroed(packet, bytes_after(rest, packet->framed.length))) {
        pass_damage(reader);
    } else if (packet_is_compressed(packet)) {
        open_compressed(reader);
    } else {
        take_packet(reader);
        input_take(input, packet->framed.length);
    }
}

static bool has_failed(const struct perfetto_reader *reader)
{
    return reader->clocks.failed || reader->tracks.failed || reader->open_spans.failed ||
           reader->inner.failed || reader->gathered.entries.failed ||
           reader->gathered.argument_entries.failed || reader->lineage.failed ||
           reader->absolutes.failed || reader->scratch.failed || reader->text.failed;
}

static tbt_status perfetto_next(tbt_reader *base, tbt_batch **batch)
{
    struct perfetto_reader *reader = (struct perfetto_reader *)base;
    if (reader->has_ended)
        return TBT_OK;
    TRY(reader_new_batch(base, BATCH_TIMELINE, batch));
    reader->batch = *batch;
    if (reader->names.batches++ == 0) {
        batch_announce_run(*batch, reader->names.run);
        if (reader->keeps_originals)
            batch_add_original(*batch, reader->names.run, bytes_of(NULL, 0));
    }
    while (!reader->has_ended && !batch_is_full(*batch) && !((*batch)->flags & BATCH_FLUSH)) {
        if (reader->inner_taken < reader->inner.length)
            step_inside(reader);
        else
            step(reader);
    }
    (*batch)->failed |= has_failed(reader);
    return TBT_OK;
}

static void perfetto_forgo_stacks(tbt_reader *base)
{
    struct perfetto_reader *reader = (struct perfetto_reader *)base;
    reader->only_counts = true;
    reader->keeps_originals = false;
}

static void perfetto_release(tbt_reader *base)
{
    struct perfetto_reader *reader = (struct perfetto_reader *)base;
    struct buffer *buffers[] = {&reader->inner,
                                &reader->held,
                                &reader->gathered.entries,
                                &reader->gathered.argument_entries,
                                &reader->lineage,
                                &reader->absolutes,
                                &reader->scratch,
                                &reader->text};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_release(buffers[i]);
    ARRAY_EACH(sequence, &reader->sequences)
        sequence_free(*sequence);
    ARRAY_RELEASE(&reader->sequences);
    ARRAY_RELEASE(&reader->kernel_threads);
    map_release(&reader->sequence_numbers);
    map_release(&reader->threads);
    map_release(&reader->stated);
    map_release(&reader->sample_events);
    timeline_names_release(&reader->names);
    clocks_release(&reader->clocks);
    tracks_release(&reader->tracks);
    open_spans_release(&reader->open_spans);
}

tbt_status perfetto_open(struct input *input, tbt_reader **base)
{
    static const struct reader_ops ops = {.size = sizeof(struct perfetto_reader),
                                          .next = perfetto_next,
                                          .release = perfetto_release,
                                          .forgo_stacks = perfetto_forgo_stacks};
    tbt_session *session = input->session;
    struct perfetto_reader *reader = reader_new(session, &ops, base);
    if (!reader)
        return session_out_of_memory(session);
    struct bytes head = input_stalls(input, IDENTIFYING_SIZE) ? input_buffered(input)
                                                              : input_peek(input, IDENTIFYING_SIZE);
    reader->input = input;
    reader->keeps_originals = !session->settings.salvage;
    reader->category_key = catalog_intern_text(session->catalog, CATEGORY_LABEL);
    reader->names.run = catalog_add_run(session->catalog, PERFETTO_FORMAT);
    if (reader->names.run)
        catalog_run(session->catalog, reader->names.run)->id =
            hash_bytes(0, bytes_head(head, IDENTIFYING_SIZE));
    return session_check(session);
}
