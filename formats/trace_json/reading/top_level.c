/* A value that fits in the lookahead is one piece. A larger one is cut between its members, its
 * elements or its characters. */
#include "formats/trace_json/reading/top_level.h"

#include "formats/trace_json/reading/damage.h"
#include "formats/trace_json/reading/repair.h"
#include "libtrace/base/words.h"
#include "libtrace/model/loss_notes.h"

#define SAMPLES_KEY "samples"

static bool is_key(const struct trace_reader *trace, const char *key)
{
    return words_equal(buffer_bytes(&trace->key), key);
}

static void add_piece(struct trace_reader *trace, uint64_t time)
{
    trace->piece.key = buffer_bytes(&trace->key);
    trace->piece.text = buffer_bytes(&trace->scratch);
    trace_piece_add(trace->batch, trace->maker.names.run, time, &trace->piece);
    trace->piece.number++;
}

/* What a part says of its run comes before the events, whose times depend on it. */
static void take_own_key(struct trace_reader *trace, struct bytes value)
{
    struct catalog *catalog = trace->base.session->catalog;
    uint64_t id, bias;
    if (trace->events || !word_as_hex(json_unquoted(json_member(value, "run")), &id))
        return;
    catalog_run(catalog, trace->maker.names.run)->id = id;
    trace->batch->flags |= BATCH_DETACHED; /* so that a copy names the run too */
    if (word_as_decimal(json_member(value, PROPERTY_TIME_BIAS), &bias) && bias < INT64_MAX) {
        trace->maker.bias = bias;
        run_set_number(catalog, trace->maker.names.run, PROPERTY_TIME_BIAS, bias);
    }
}

static void recall_losses(struct trace_reader *trace, struct bytes value)
{
    trace->scratch.length = 0;
    buffer_put_unhexed(&trace->scratch, json_unquoted(value));
    loss_notes_recall(buffer_bytes(&trace->scratch), trace->batch);
}

static void note_value(struct trace_reader *trace, struct bytes value)
{
    struct catalog *catalog = trace->base.session->catalog;
    bool is_in_microseconds = is_key(trace, "beginningOfTime");
    int64_t origin;
    if ((is_in_microseconds || is_key(trace, "baseTimeNanoseconds")) && !trace->origin &&
        json_fixed(json_unquoted(value), is_in_microseconds ? TIME_DECIMALS : 0, &origin) &&
        origin > 0)
        trace->origin = (uint64_t)origin;
    if (is_key(trace, "host_name") && json_is_string(value)) {
        run_set(catalog, trace->maker.names.run, PROPERTY_HOST, json_unquoted(value));
        batch_announce_run(trace->batch, trace->maker.names.run);
    }
}

/* Gives the length of the value that `text` starts with, which then stands in the scratch buffer;
 * 0 if it is damaged. */
static size_t copy_value(struct trace_reader *trace, struct bytes text, const struct json *scan)
{
    if (!scan->fault) {
        struct bytes value = bytes_head(text, (size_t)(scan->at - text.data));
        json_put_compact(&trace->scratch, value);
        return value.length;
    }
    struct json_repair repair = json_repair(bytes_head(text, LOOKAHEAD_SIZE), &trace->scratch);
    if (repair.length)
        trace_note_repair(trace, repair.length, repair.cause);
    return repair.length;
}

static void take_value(struct trace_reader *trace)
{
    int first = trace_peek(trace);
    struct bytes text = bytes_head(input_peek(trace->input, LOOKAHEAD_SIZE), LOOKAHEAD_SIZE);
    struct json json = json_over(text);
    struct bytes value = json_value(&json);
    trace->piece = (struct trace_piece){PIECE_VALUE, .document = trace->documents - 1};
    bool has_times = is_key(trace, SAMPLES_KEY) && first == '[' && !words_equal(value, "[]");
    if (has_times || (json.fault == JSON_SHORT && (first == '{' || first == '[' || first == '"'))) {
        trace->piece.kind = (enum piece_kind)first;
        input_take(trace->input, 1);
        trace_enter(trace, PLACE_VALUE, NEEDS_NO_COMMA);
        return;
    }
    trace->scratch.length = 0;
    size_t length = copy_value(trace, text, &json);
    if (!length) {
        trace_lose_place(trace, json.fault);
        return;
    }
    note_value(trace, buffer_bytes(&trace->scratch));
    if (is_key(trace, OWN_KEY) && json_member(value, "run").length)
        take_own_key(trace, value);
    else if (is_key(trace, LOSSES_KEY))
        recall_losses(trace, value);
    else
        add_piece(trace, ABSENT);
    input_take(trace->input, length);
    trace->separator = NEEDS_COMMA;
}

void trace_take_key(struct trace_reader *trace)
{
    struct json json;
    struct bytes key;
    do {
        json = json_over(input_buffered(trace->input));
        key = json_key(&json);
    } while (trace_read_more(trace, json.fault, LIMIT_NAME_LENGTH));
    if (json.fault) {
        trace_lose_place(trace, json.fault);
        return;
    }
    trace->key.length = 0;
    buffer_put(&trace->key, key);
    input_take(trace->input, (size_t)(json.at - input_buffered(trace->input).data));
    if (!is_key(trace, EVENTS_KEY) || trace_peek(trace) != '[') {
        take_value(trace);
        return;
    }
    input_take(trace->input, 1);
    trace->has_event_list = true;
    trace_enter(trace, PLACE_EVENTS, NEEDS_NO_COMMA);
}

static void take_characters(struct trace_reader *trace)
{
    struct bytes text = bytes_head(input_peek(trace->input, LOOKAHEAD_SIZE), LOOKAHEAD_SIZE);
    struct json json = json_over(text);
    json_take_characters(&json);
    size_t length = text.length ? (size_t)(json.at - text.data) : 0;
    buffer_put(&trace->scratch, bytes_head(text, length));
    add_piece(trace, ABSENT);
    input_take(trace->input, length + !json.fault);
    if (!json.fault)
        trace_enter(trace, PLACE_KEYS, NEEDS_COMMA);
    else if (json.fault != JSON_SHORT || length == 0)
        trace_lose_place(trace, json.fault);
}

/* Appends the next member or element to the scratch buffer. False at the end, and at damage. */
static bool take_item(struct trace_reader *trace)
{
    int next = trace_peek(trace);
    if (next == (trace->piece.kind == PIECE_MEMBERS ? '}' : ']')) {
        input_take(trace->input, 1);
        trace_enter(trace, PLACE_KEYS, NEEDS_COMMA);
        return false;
    }
    struct json json = {.fault = next < 0 ? JSON_SHORT : JSON_BAD};
    if ((next == ',') == (trace->separator == NEEDS_COMMA)) {
        input_take(trace->input, next == ',');
        do {
            json = json_over(input_peek(trace->input, KIB));
            if (trace->piece.kind == PIECE_MEMBERS)
                json_key(&json);
            json_value(&json);
        } while (trace_read_more(trace, json.at == json.end ? JSON_SHORT : json.fault,
                                 LIMIT_RECORD_SIZE));
    }
    if (json.fault) {
        trace_lose_place(trace, json.fault);
        return false;
    }
    if (trace->scratch.length)
        buffer_put_u8(&trace->scratch, ',');
    input_take(trace->input, copy_value(trace, input_buffered(trace->input), &json));
    trace->separator = NEEDS_COMMA;
    return true;
}

void trace_take_piece(struct trace_reader *trace)
{
    trace->scratch.length = 0;
    if (trace->piece.kind == PIECE_CHARACTERS) {
        take_characters(trace);
        return;
    }
    bool has_times = trace->piece.kind == PIECE_ELEMENTS && is_key(trace, SAMPLES_KEY);
    while (take_item(trace) && !has_times && trace->scratch.length < LOOKAHEAD_SIZE &&
           !trace->scratch.failed)
        continue;
    struct bytes time =
        has_times ? json_member(buffer_bytes(&trace->scratch), "ts") : bytes_of(NULL, 0);
    if (trace->scratch.length || trace->piece.number == 0)
        add_piece(trace, member_as_time(time, trace->maker.bias).number);
}
