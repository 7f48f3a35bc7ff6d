/* Each piece is scanned in what is buffered, and again in twice as much while it does not end. */
#include "libtrace/io/json_stream.h"

#include "libtrace/base/words.h"
#include "libtrace/io/encoding.h"
#include "libtrace/model/loss.h"

enum {
    LOOKAHEAD = 4 * KIB
};

tbt_status json_stream_start(struct json_stream *stream, struct input *input,
                             struct input **decoded)
{
    *decoded = NULL;
    if (encoding_of(input_peek(input, 4)).name) {
        TRY(encoding_convert_all(input, decoded));
        input = *decoded;
    }
    struct bytes head = input_peek(input, 4);
    input_take(input, head.length - utf8_without_mark(head).length);
    *stream = (struct json_stream){.input = input};
    return TBT_OK;
}

int json_stream_peek(struct json_stream *stream)
{
    while (!stream->fault) {
        struct bytes text = input_peek(stream->input, 1);
        if (!text.length)
            break;
        struct json json = json_over(text);
        int next = json_peek(&json);
        input_take(stream->input, (size_t)(json.at - text.data));
        if (next >= 0)
            return next;
    }
    return -1;
}

static void fail_at(struct json_stream *stream, int next)
{
    if (!stream->fault)
        stream->fault = next < 0 ? JSON_SHORT : JSON_BAD;
}

static struct bytes scan(struct json_stream *stream, struct bytes (*take)(struct json *json))
{
    if (json_stream_peek(stream) < 0)
        fail_at(stream, -1);
    for (size_t wanted = LOOKAHEAD; !stream->fault;) {
        struct bytes text = input_peek(stream->input, wanted);
        struct json json = json_over(text);
        struct bytes taken = take(&json);
        bool may_go_on = json.fault == JSON_SHORT ||
                         (!json.fault && json.at == json.end && byte_is_digit(json.at[-1]));
        if (!may_go_on && !json.fault) {
            input_take(stream->input, (size_t)(json.at - text.data));
            return taken;
        }
        if (!may_go_on || text.length < wanted)
            stream->fault = may_go_on ? JSON_SHORT : json.fault;
        else if (text.length > LIMIT_RECORD_SIZE)
            stream->fault = JSON_DEEP;
        wanted = MIN(2 * text.length, (size_t)LIMIT_RECORD_SIZE + 1);
    }
    return bytes_of(NULL, 0);
}

struct bytes json_stream_value(struct json_stream *stream)
{
    stream->needs_comma = true;
    return scan(stream, json_value);
}

bool json_stream_enter(struct json_stream *stream, int opener)
{
    if (json_stream_peek(stream) != opener) {
        json_stream_skip(stream);
        return false;
    }
    input_take(stream->input, 1);
    stream->needs_comma = false;
    return true;
}

static bool has_next(struct json_stream *stream, int closer)
{
    int next = json_stream_peek(stream);
    if (next == closer) {
        input_take(stream->input, 1);
        stream->needs_comma = true;
        return false;
    }
    if (next < 0 || (next == ',') != stream->needs_comma) {
        fail_at(stream, next);
        return false;
    }
    input_take(stream->input, stream->needs_comma);
    return true;
}

bool json_stream_next_element(struct json_stream *stream)
{
    return has_next(stream, ']');
}

bool json_stream_next_member(struct json_stream *stream, struct bytes *key)
{
    if (!has_next(stream, '}'))
        return false;
    struct bytes text = bytes_head(scan(stream, json_key), sizeof stream->key);
    if (text.length)
        memcpy(stream->key, text.data, text.length);
    *key = bytes_of(stream->key, text.length);
    return !stream->fault;
}

void json_stream_skip(struct json_stream *stream)
{
    bool is_object[LIMIT_JSON_DEPTH];
    size_t depth = 0;
    do {
        int first = json_stream_peek(stream);
        if (first != '{' && first != '[') {
            json_stream_value(stream);
        } else if (depth == LIMIT_JSON_DEPTH) {
            stream->fault = JSON_DEEP;
        } else {
            is_object[depth++] = first == '{';
            input_take(stream->input, 1);
            stream->needs_comma = false;
        }
        while (depth && !has_next(stream, is_object[depth - 1] ? '}' : ']'))
            depth--;
        if (depth && is_object[depth - 1])
            scan(stream, json_key);
    } while (depth);
}

void json_stream_end(struct json_stream *stream)
{
    int next = json_stream_peek(stream);
    stream->has_sequel = next == '{';
    if (next >= 0)
        fail_at(stream, next);
}

void json_stream_report(struct json_stream *stream, tbt_batch *batch, uint64_t samples,
                        const char *consequence)
{
    struct input *input = stream->input;
    uint64_t offset = input->offset;
    for (struct bytes rest; (rest = input_peek(input, 1)).length;)
        input_take(input, rest.length);
    bool is_cut = stream->fault == JSON_SHORT;
    struct record loss =
        loss_found(is_cut ? LOSS_TRUNCATED : LOSS_CORRUPT, offset, input->offset - offset);
    if (stream->has_sequel) {
        batch_add_loss(batch, loss,
                       "another document follows, and is not read; cut the file at this byte");
        return;
    }
    loss.loss.samples = samples;
    batch_add_loss(batch, loss, "%s; %s",
                   is_cut                       ? "the end is cut off"
                   : stream->fault == JSON_DEEP ? "a value is too long, or nested too deeply"
                                                : "the JSON is damaged, and is read up to here",
                   consequence);
}

struct bytes json_head_preview(struct bytes head, struct json_preview *preview)
{
    return encoding_of(head).name
               ? encoding_preview(bytes_head(head, 2 * sizeof preview->room), preview->room)
               : head;
}

struct bytes json_head_member(struct bytes head, const char *key)
{
    struct json json = json_over(utf8_without_mark(head));
    for (int before = '{'; json_peek(&json) == before; before = ',') {
        json.at++;
        if (words_equal(json_key(&json), key) && json_peek(&json) >= 0)
            return bytes_of(json.at, (size_t)(json.end - json.at));
        json_value(&json);
    }
    return bytes_of(NULL, 0);
}
