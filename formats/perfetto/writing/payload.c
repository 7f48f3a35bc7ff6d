/* Most is copied. An end that tbtool supplies is made from its begin, by leaving out. */
#include "formats/perfetto/writing/payload.h"

#include "formats/perfetto/structure/packet.h"
#include "libtrace/base/words.h"
#include "libtrace/model/timeline.h"

#define TRUE_LENGTH_NAME "true_dur_ns"

struct rewriting {
    const struct packet_source *source;
    bool as_end;
    bool is_halved; /* a span becomes a begin and an end */
    bool is_restated;
    bool is_moved;
    uint8_t phase; /* to write, if the event has one */
};

void payload_put_true_length(const struct row_changes *changes, struct buffer *out)
{
    if (!(changes->marks & MARK_WIDENED) || changes->truth.last <= changes->truth.first)
        return;
    size_t start = wire_open(out, EVENT_ANNOTATION);
    wire_put_bytes(out, ANNOTATION_NAME, bytes_of_text(TRUE_LENGTH_NAME));
    wire_put_varint(out, ANNOTATION_SIGNED, changes->truth.last - changes->truth.first);
    wire_close(out, start);
}

static void put_legacy(const struct rewriting *rewriting, struct bytes legacy, struct buffer *out)
{
    size_t start = wire_open(out, EVENT_LEGACY);
    WIRE_EACH(field, legacy) {
        bool is_length =
            field->number == LEGACY_DURATION_US || field->number == LEGACY_CPU_DURATION_US;
        bool is_flow = field->number == LEGACY_BIND_ID || field->number == LEGACY_FLOW_DIRECTION;
        if (field->number == LEGACY_PHASE)
            wire_put_varint(out, LEGACY_PHASE, rewriting->phase);
        else if (!(is_length && rewriting->is_halved) &&
                 !(is_flow && (rewriting->as_end || rewriting->is_restated)))
            buffer_put(out, field->whole);
    }
    wire_close(out, start);
}

static bool stays(const struct rewriting *rewriting, const struct wire_field *field)
{
    switch (field->number) {
    case EVENT_TRACK:
    case EVENT_NAME:
    case EVENT_NAME_ID:
    case EVENT_CATEGORY:
    case EVENT_CATEGORY_IDS:
        return true;
    case EVENT_TIME_DELTA_US:
    case EVENT_TIME_US:
    case EVENT_CPU_TIME_DELTA_US:
    case EVENT_INSTRUCTIONS_DELTA:
    case EVENT_EXTRA_VALUES:
        return false;
    case EVENT_VALUE:
        return !wire_find(rewriting->source->absolutes, EVENT_VALUE).number;
    case EVENT_CPU_TIME_US:
    case EVENT_INSTRUCTIONS:
    case EVENT_EXTRA_REAL_VALUES:
        return !rewriting->is_moved;
    case EVENT_FLOWS:
    case EVENT_ENDING_FLOWS:
    case EVENT_OLD_FLOWS:
    case EVENT_OLD_ENDING_FLOWS:
        return !rewriting->as_end && !rewriting->is_restated;
    case EVENT_ANNOTATION:
        return !rewriting->as_end && !(rewriting->source->flags & PACKET_LACKS_ARGUMENTS) &&
               !(rewriting->is_moved &&
                 words_equal(wire_find(field->bytes, ANNOTATION_NAME).bytes, TRUE_LENGTH_NAME));
    default:
        return !rewriting->as_end && !(field->number >= EVENT_FIRST_EXTENSION &&
                                       rewriting->source->flags & PACKET_LACKS_EXTENSIONS);
    }
}

static void put_event(const struct rewriting *rewriting, struct bytes event, struct buffer *out)
{
    WIRE_EACH(field, event) {
        if (field->number == EVENT_TYPE && rewriting->as_end)
            wire_put_varint(out, EVENT_TYPE, SLICE_END);
        else if (field->number == EVENT_LEGACY && rewriting->is_moved)
            put_legacy(rewriting, field->bytes, out);
        else if (stays(rewriting, field))
            buffer_put(out, field->whole);
    }
    /* What counters read at the event's true time does not hold at another. */
    WIRE_EACH(field, rewriting->source->absolutes) {
        if (field->number == EVENT_VALUE || !rewriting->is_moved)
            buffer_put(out, field->whole);
    }
}

static void put_frame_end(struct bytes timeline, struct buffer *out)
{
    size_t start = wire_open(out, PACKET_FRAME_TIMELINE);
    WIRE_EACH(step, timeline) {
        size_t end = wire_open(out, FRAMES_END);
        buffer_put(out, wire_find(step->bytes, FRAMES_COOKIE).whole);
        wire_close(out, end);
    }
    wire_close(out, start);
}

static uint8_t phase_to_write(struct bytes event, const struct sample *row, enum row_shape shape)
{
    uint8_t phase = (uint8_t)wire_find(wire_find(event, EVENT_LEGACY).bytes, LEGACY_PHASE).value;
    if (shape != row->shape || (phase == 'B' && row_is_supplied_end(row)))
        return shape == SHAPE_BEGIN ? 'B' : 'E';
    return phase && row_is_supplied_end(row) ? phase_of_row(row, phase) : phase;
}

void payload_put(const struct packet_source *source, const struct sample *row, enum row_shape shape,
                 const struct row_changes *changes, struct buffer *out)
{
    struct rewriting rewriting = {source, .is_halved = shape != row->shape,
                                  .is_restated = row->marks & MARK_CUT_START,
                                  .is_moved = row->marks & MARK_TRUE_TIMES};
    rewriting.as_end = rewriting.is_halved ? shape == SHAPE_END : row_is_supplied_end(row);
    WIRE_EACH(field, source->content) {
        if (field->number == PACKET_TRACK_EVENT) {
            size_t start = wire_open(out, PACKET_TRACK_EVENT);
            rewriting.phase = rewriting.is_moved ? phase_to_write(field->bytes, row, shape) : 0;
            put_event(&rewriting, field->bytes, out);
            if (shape != SHAPE_END && shape != SHAPE_ASYNC_END)
                payload_put_true_length(changes, out);
            wire_close(out, start);
        } else if (field->number == PACKET_FRAME_TIMELINE && rewriting.as_end) {
            put_frame_end(field->bytes, out);
        } else if (!packet_field_is_envelope(field->number)) {
            buffer_put(out, field->whole);
        }
    }
}
