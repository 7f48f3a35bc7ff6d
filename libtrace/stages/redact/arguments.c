/* What stays of the JSON beside an event's columns: numbers, and what joins events to each other.
 */
#include <inttypes.h>

#include "libtrace/base/escape.h"
#include "libtrace/base/hash.h"
#include "libtrace/base/json.h"
#include "libtrace/base/words.h"
#include "libtrace/model/timeline.h"
#include "libtrace/model/trace_source.h"
#include "libtrace/stages/redact/redactor.h"
#include "libtrace/stages/v8/event.h"

enum {
    MOST_NESTED = 16
};

/* One event's arguments on their way. */
struct argument_filter {
    struct redactor *redactor;
    struct buffer *out;
    bool is_profile; /* of V8, whose samples stay */
    bool is_counter; /* whose numbers may be quoted */
};

static bool is_among(struct bytes word, const char *list)
{
    for (struct bytes words = bytes_of_text(list); words.length;) {
        if (bytes_equal(words_take_first(&words), word))
            return true;
    }
    return false;
}

static bool is_number(struct bytes value)
{
    struct json json = json_over(value);
    return value.length && (value.data[0] == '-' || byte_is_digit(value.data[0])) &&
           json_value(&json).length == value.length && !json.fault;
}

/* `escaped` is without quotes. */
static struct bytes text_that_stays(struct redactor *redactor, enum text_kind kind,
                                    struct bytes escaped)
{
    redactor->unescaped.length = 0;
    json_put_text(&redactor->unescaped, escaped);
    return redact_text(redactor, kind, buffer_bytes(&redactor->unescaped));
}

static bool put_value(const struct argument_filter *filter, struct bytes key, struct bytes value,
                      unsigned depth);

static void put_key(const struct argument_filter *filter, struct bytes key)
{
    bool is_reserved =
        is_among(key, "sort_index value") ||
        (filter->is_profile &&
         is_among(key, "data cpuProfile nodes callFrame functionName url scriptId lineNumber "
                       "columnNumber id parent children samples timeDeltas lines columns "
                       "startTime endTime"));
    escape_json(filter->out, is_reserved ? key : text_that_stays(filter->redactor, TEXT_KEY, key));
    buffer_put_u8(filter->out, ':');
}

/* An object or array stays only if something in it does. */
static bool put_container(const struct argument_filter *filter, struct bytes whole, unsigned depth)
{
    struct buffer *out = filter->out;
    bool is_object = whole.data[0] == '{';
    size_t start = out->length;
    struct json json = json_over(whole);
    struct bytes key = {0};
    for (struct bytes value;
         is_object ? json_next_member(&json, &key, &value) : json_next_element(&json, &value);) {
        size_t before = out->length;
        buffer_put_u8(out, before == start ? whole.data[0] : ',');
        if (is_object)
            put_key(filter, key);
        if (!put_value(filter, key, value, depth + 1))
            out->length = before;
    }
    if (out->length == start)
        return false;
    buffer_put_u8(out, is_object ? '}' : ']');
    return true;
}

static bool put_value(const struct argument_filter *filter, struct bytes key, struct bytes value,
                      unsigned depth)
{
    bool may_be_quoted = filter->is_counter || (filter->is_profile && words_equal(key, "scriptId"));
    if (is_number(may_be_quoted ? json_unquoted(value) : value)) {
        buffer_put(filter->out, value);
        return true;
    }
    if (filter->is_profile && json_is_string(value) && is_among(key, "functionName url")) {
        escape_json(filter->out,
                    text_that_stays(filter->redactor,
                                    words_equal(key, "url") ? TEXT_FILE : TEXT_FUNCTION,
                                    json_unquoted(value)));
        return true;
    }
    if (depth < MOST_NESTED && (bytes_start_with(value, "{") || bytes_start_with(value, "[")))
        return put_container(filter, value, depth);
    redactor_note(filter->redactor, REMOVED_ARGUMENTS, value.length > 0);
    return false;
}

static void put_id(const struct redactor *redactor, uint64_t recording, uint64_t id,
                   struct buffer *out)
{
    uint64_t hidden = redact_id(redactor, recording, id);
    if (hidden == id)
        buffer_put_decimal(out, id);
    else
        buffer_printf(out, "\"0x%" PRIx64 "\"", hidden);
}

static void put_member(struct redactor *redactor, const tbt_batch *batch, const struct sample *row,
                       struct bytes key, struct bytes value)
{
    struct buffer *out = &redactor->members;
    bool is_plain = (is_among(key, "tts tdur ticount tidelta") && is_number(value)) ||
                    (is_among(key, "s bp flow_in flow_out") &&
                     is_among(value, "true false \"g\" \"p\" \"t\" \"e\""));
    if (!is_plain && !is_among(key, "id id2 bind_id")) {
        redactor_note(redactor, REMOVED_ARGUMENTS, !is_among(key, "ts dur"));
        return;
    }
    buffer_printf(out, ",\"%.*s\":", (int)key.length, (const char *)key.data);
    if (is_plain) {
        buffer_put(out, value);
        return;
    }
    bool is_scoped = words_equal(key, "id2");
    if (is_scoped)
        buffer_put_text(out, json_member(value, "global").length ? "{\"global\":" : "{\"local\":");
    bool has_column = shape_has_id(row->shape) && !words_equal(key, "bind_id");
    put_id(redactor, row_recording(batch, row),
           has_column ? row_detail(batch, row)->id : hash_bytes(0, json_unquoted(value)), out);
    buffer_put_text(out, is_scoped ? "}" : "");
}

struct span redact_trace_source(struct redactor *redactor, const tbt_batch *from,
                                const struct sample *row, tbt_batch *to)
{
    struct trace_source old = trace_source_of(from, row);
    if (!old.phase)
        return (struct span){0};
    struct buffer *out = &redactor->arguments;
    redactor->members.length = out->length = 0;
    if (old.phase == '?')
        buffer_put_text(&redactor->members, ",\"ph\":\"?\"");
    struct json json = json_over(old.members);
    json.has_begun = true;
    for (struct bytes key, value; old.members.length && json_next_member(&json, &key, &value);)
        put_member(redactor, from, row, key, value);

    uint32_t task = row->thread_name ? row->thread_name : row->process_name;
    struct argument_filter filter = {redactor, out, v8_kind_of(from, row) != V8_NONE,
                                     row->shape == SHAPE_COUNTER};
    if (old.phase == 'M' && task) {
        buffer_put_text(out, "{\"name\":");
        escape_json(out,
                    catalog_bytes(redactor->catalog, redact_string(redactor, TEXT_TASK, task)));
        buffer_put_u8(out, '}');
    } else if (old.arguments.length && !put_value(&filter, bytes_of(NULL, 0), old.arguments, 0)) {
        buffer_put_text(out, "{}");
    }
    uint8_t flags = (uint8_t)((old.flags & ~TRACE_SPELLINGS) | (row->stack ? TRACE_NAME : 0));
    return trace_source_add(to, &(struct trace_source){old.phase, flags,
                                                       buffer_bytes(&redactor->members),
                                                       buffer_bytes(out)});
}

void redact_members_as_labels(struct redactor *redactor, struct bytes members, tbt_batch *to,
                              struct sample *row)
{
    struct json json = json_over(members);
    json.has_begun = true;
    for (struct bytes key, value; members.length && json_next_member(&json, &key, &value);) {
        struct label label = {0};
        if (!is_number(value) || json_fixed(value, 0, &label.number) != JSON_EXACT) {
            redactor_note(redactor, REMOVED_ARGUMENTS, true);
            continue;
        }
        label.key = catalog_intern(redactor->catalog, text_that_stays(redactor, TEXT_KEY, key));
        batch_add_label(to, row, label);
    }
}
