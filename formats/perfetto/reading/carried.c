/* Such a row knows its kind of data, so that thinning can give up one kind and keep another. */
#include "formats/perfetto/reading/carried.h"

enum {
    LOG_EVENT = 1,
    LOG_EVENT_TIME = 5, /* on the wall clock */
    CHROME_SAMPLES_DELTA_US = 2,
};

static const struct carried_kind {
    unsigned field;
    const char *name;
    enum row_kind kind;
    enum row_shape shape; /* a poll of the whole system holds until the next */
} carried_kinds[] = {
    {PACKET_SYSTEM_STATISTICS, "sys_stats", KIND_STATISTICS, SHAPE_COUNTER},
    {PACKET_BATTERY, "battery", KIND_STATISTICS, SHAPE_COUNTER},
    {PACKET_PROCESS_STATISTICS, "process_stats", KIND_STATISTICS, SHAPE_INSTANT},
    {PACKET_LOG, "android_log", KIND_LOG, SHAPE_INSTANT},
    {0, "packet", KIND_OTHER, SHAPE_INSTANT},
};

static uint64_t time_of_log(struct perfetto_reader *reader, struct bytes log)
{
    WIRE_EACH(field, log) {
        if (field->number == LOG_EVENT &&
            clocks_are_settled(&reader->clocks, reader->packet.machine))
            return clocks_convert(&reader->clocks, reader->sequence->scope, TRACE_CLOCK_WALL,
                                  wire_find(field->bytes, LOG_EVENT_TIME).value);
    }
    return ABSENT;
}

/* Chrome's samples count on from their thread's descriptor, so the row takes one along that says
 * where the count stands. */
static uint64_t take_chrome_samples(struct perfetto_reader *reader, struct packet_source *source)
{
    struct old_thread *thread = &reader->sequence->thread;
    reader->scratch.length = 0;
    buffer_put(&reader->scratch, buffer_bytes(&thread->descriptor));
    wire_put_varint(&reader->scratch, THREAD_TIME_US, thread->time_us);
    source->thread = buffer_bytes(&reader->scratch);
    uint64_t start = thread->time_us * NANOSECONDS_IN_US;
    WIRE_EACH(field, reader->packet.parts[PART_PAYLOAD]) {
        for (uint64_t delta;
             field->number == CHROME_SAMPLES_DELTA_US && wire_take_value(field, &delta);)
            thread->time_us += delta;
    }
    return clocks_convert(&reader->clocks, reader->sequence->scope, TRACE_CLOCK_MONOTONIC, start);
}

void take_carried(struct perfetto_reader *reader, uint64_t time)
{
    const struct packet *packet = &reader->packet;
    const struct carried_kind *carried = carried_kinds;
    while (carried->field && carried->field != packet->payload_field)
        carried++;
    struct packet_source source = {0};
    uint64_t inner = ABSENT;
    if (packet->payload_field == PACKET_LOG)
        inner = time_of_log(reader, packet->parts[PART_PAYLOAD]);
    if (packet->payload_field == PACKET_CHROME_SAMPLES &&
        reader->sequence->thread.descriptor.length)
        inner = take_chrome_samples(reader, &source);
    uint64_t shown = inner != ABSENT                     ? inner
                     : time != ABSENT || !reader->latest ? time
                                                         : reader->latest;
    source.skew = time == ABSENT ? 0 : time - shown;
    struct sample row =
        row_begin(reader, shown == ABSENT ? SHAPE_STATE : carried->shape, carried->kind, shown);
    row_set_name(reader, &row, bytes_of_text(carried->name));
    if (row.shape != SHAPE_INSTANT)
        row_set_id(reader, &row, packet->payload_field);
    row_add_packet(reader, &row, &source);
}

void take_frame_timeline(struct perfetto_reader *reader, uint64_t time)
{
    struct cursor cursor = cursor_over(reader->packet.parts[PART_PAYLOAD], ORDER_LITTLE);
    struct wire_field step;
    if (!wire_take(&cursor, &step) || step.number > FRAMES_END || time == ABSENT) {
        take_carried(reader, time);
        return;
    }
    struct sample row = row_begin(
        reader, step.number == FRAMES_END ? SHAPE_ASYNC_END : SHAPE_ASYNC_BEGIN, KIND_ASYNC, time);
    if (step.number != FRAMES_END) {
        bool is_expected =
            step.number == FRAMES_EXPECTED_DISPLAY || step.number == FRAMES_EXPECTED_SURFACE;
        row.pid = (uint32_t)wire_find(step.bytes, step.number <= FRAMES_ACTUAL_DISPLAY
                                                      ? FRAMES_DISPLAY_PID
                                                      : FRAMES_SURFACE_PID)
                      .value;
        row_set_name(reader, &row, bytes_of_text(is_expected ? "Expected frame" : "Actual frame"));
    }
    row_set_id(reader, &row,
               hash_pair(PACKET_FRAME_TIMELINE, wire_find(step.bytes, FRAMES_COOKIE).value));
    row_pair(reader, &row, 0);
    row_add_packet(reader, &row, &(struct packet_source){0});
}
