/* Copies members, and changes the few that hold an id or a time. */
#include "libtrace/stages/order/placement.h"

#include <inttypes.h>

#include "libtrace/base/json.h"
#include "libtrace/base/words.h"
#include "libtrace/model/trace_source.h"

enum {
    TIME_DECIMALS = 3,
    NS_PER_US = 1000,
};

/* Perfetto reads a flow's id as a number, also in a string, so it has to stay one. */
static void put_chain_id(struct buffer *out, struct bytes id, uint64_t salt)
{
    struct bytes text = json_unquoted(id);
    const char *quote = json_is_string(id) ? "\"" : "";
    uint64_t number;
    if (word_as_decimal(text, &number)) {
        buffer_printf(out, "%s%" PRIu64 "%s", quote, number ^ salt, quote);
        return;
    }
    if (!bytes_start_with(text, "0x") || !word_as_hex(bytes_after(text, 2), &number))
        number = hash_bytes(0, text);
    buffer_printf(out, "\"0x%" PRIx64 "\"", number ^ salt);
}

/* `text` is without quotes. */
static void put_frame_id(struct buffer *out, struct bytes text, uint64_t salt)
{
    buffer_printf(out, "\"%" PRIx64 ".", salt);
    buffer_put(out, text);
    buffer_put_u8(out, '"');
}

static void put_delayed(struct buffer *out, struct bytes value, uint64_t delay)
{
    int64_t time;
    if (!delay || json_fixed(json_unquoted(value), TIME_DECIMALS, &time) == JSON_NO_NUMBER) {
        buffer_put(out, value);
        return;
    }
    uint64_t delayed = (uint64_t)time + delay;
    bool is_negative = time < 0 && -(uint64_t)time > delay;
    buffer_put_text(out, is_negative ? "-" : "");
    buffer_put_fixed(out, is_negative ? -delayed : delayed, NS_PER_US);
}

static void put_key(struct buffer *out, const char *before, struct bytes key)
{
    buffer_put_text(out, before);
    buffer_put_u8(out, '"');
    buffer_put(out, key);
    buffer_put_text(out, "\":");
}

static bool names_frame(struct bytes key, struct bytes value)
{
    return (words_equal(key, "sf") || words_equal(key, "esf") || words_equal(key, "parent")) &&
           (json_is_string(value) || byte_is_digit(value.data[0]));
}

void placement_rewrite_row(const struct run_placement *placement, tbt_batch *batch,
                           struct sample *row, struct buffer *scratch)
{
    struct trace_source source = trace_source_of(batch, row);
    if (!source.members.length)
        return;
    /* The ids of objects, counters and V8's profiles hold only in their process, and `args` refer
     * to them. */
    bool is_chained = source.phase && strchr("bneSTpFstfvV", source.phase);
    struct json json = json_over(source.members);
    json.has_begun = true;
    scratch->length = 0;
    for (struct bytes key, value; json_next_member(&json, &key, &value);) {
        put_key(scratch, ",", key);
        if (words_equal(key, "bind_id") || (is_chained && words_equal(key, "id"))) {
            put_chain_id(scratch, value, placement->salt);
        } else if (words_equal(key, "id2") && json_member(value, "global").length) {
            buffer_put_text(scratch, "{\"global\":");
            put_chain_id(scratch, json_member(value, "global"), placement->salt);
            buffer_put_u8(scratch, '}');
        } else if (names_frame(key, value) && !words_equal(key, "parent")) {
            put_frame_id(scratch, json_unquoted(value), placement->salt);
        } else {
            buffer_put(scratch, value);
        }
    }
    size_t length = scratch->length;
    if (bytes_equal(buffer_bytes(scratch), source.members))
        return;
    buffer_put(scratch, source.arguments);
    source.members = bytes_head(buffer_bytes(scratch), length);
    source.arguments = bytes_after(buffer_bytes(scratch), length);
    row->source = trace_source_add(batch, &source);
}

/* An element of `samples`, or a stack frame. */
static void put_object(const struct run_placement *placement, struct bytes object, uint32_t pid,
                       struct buffer *out)
{
    if (!bytes_start_with(object, "{\"")) {
        buffer_put(out, object);
        return;
    }
    struct json json = json_over(object);
    const char *before = "{";
    if (pid != ABSENT_ID) {
        buffer_printf(out, "{\"pid\":%" PRIu32, pid);
        before = ",";
    }
    for (struct bytes key, value; json_next_member(&json, &key, &value); before = ",") {
        if (pid != ABSENT_ID && words_equal(key, "pid"))
            continue;
        put_key(out, before, key);
        if (placement->salt && names_frame(key, value))
            put_frame_id(out, json_unquoted(value), placement->salt);
        else
            put_delayed(out, value, words_equal(key, "ts") ? placement->delay : 0);
    }
    buffer_put_u8(out, '}');
}

static void put_frames(const struct run_placement *placement, struct trace_piece piece,
                       struct buffer *out)
{
    struct buffer object = {0};
    trace_piece_put_frames(piece, &object);
    struct json json = json_over(buffer_bytes(&object));
    for (struct bytes id, frame; json_next_member(&json, &id, &frame);) {
        buffer_put_text(out, out->length ? "," : "");
        put_frame_id(out, id, placement->salt);
        buffer_put_u8(out, ':');
        put_object(placement, frame, ABSENT_ID, out);
    }
    out->failed |= object.failed;
    buffer_release(&object);
}

void placement_rewrite_record(const struct run_placement *placement, tbt_batch *batch,
                              struct record *record, uint32_t pid, struct buffer *scratch)
{
    struct trace_piece piece = trace_piece_of(batch, record);
    bool is_moved = placement->delay && piece.kind == PIECE_VALUE;
    scratch->length = 0;
    if (record_is_timed_piece(batch, record))
        put_object(placement, piece.text, pid, scratch);
    else if (placement->salt && words_equal(piece.key, STACK_FRAMES_KEY) &&
             trace_piece_unwrap(&piece, PIECE_MEMBERS))
        put_frames(placement, piece, scratch);
    else if (is_moved && words_equal(piece.key, "baseTimeNanoseconds"))
        buffer_put_decimal(scratch, placement->origin);
    else if (is_moved && words_equal(piece.key, "beginningOfTime"))
        buffer_put_fixed(scratch, placement->origin, NS_PER_US);
    else
        return;
    piece.text = buffer_bytes(scratch);
    record->source = trace_piece_add_bytes(batch, &piece);
}
