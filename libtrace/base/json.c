/* The grammar of RFC 8259, with strings held to UTF-8. */
#include "libtrace/base/json.h"

#include "libtrace/base/escape.h"
#include "libtrace/base/limits.h"
#include "libtrace/base/words.h"

enum {
    LONGEST_CHARACTER = 4, /* in UTF-8 */
    UNICODE_ESCAPE_LENGTH = 6,
};

static void fail(struct json *json, const uint8_t *at)
{
    if (json->fault)
        return;
    json->at = at;
    json->fault = at < json->end ? JSON_BAD : JSON_SHORT;
}

static inline bool take(struct json *json, int byte)
{
    if (json_peek(json) != byte) {
        fail(json, json->at);
        return false;
    }
    json->at++;
    return true;
}

/* Passes the plain ASCII of a string, eight bytes at a time. A byte's top bit flags it, and a
 * borrow can only flag bytes after one that is rightly flagged. */
static inline const uint8_t *pass_plain(const uint8_t *at, const uint8_t *end)
{
    const uint64_t ones = 0x0101010101010101U;
    for (; end - at >= 8; at += 8) {
        struct cursor cursor = cursor_over(bytes_of(at, 8), ORDER_LITTLE);
        uint64_t word = cursor_u64(&cursor);
        uint64_t flags = (word | (word - ones * ' ') | ((word ^ ones * '"') - ones) |
                          ((word ^ ones * '\\') - ones)) &
                         ones << 7;
        if (flags)
            return at + __builtin_ctzll(flags) / 8;
    }
    while (at < end && *at >= ' ' && *at < 0x80 && *at != '"' && *at != '\\')
        at++;
    return at;
}

size_t json_character_length(struct bytes text)
{
    if (text.length == 0 || text.data[0] < ' ' || text.data[0] == '"')
        return 0;
    if (text.data[0] != '\\')
        return utf8_character_length(text);
    uint64_t unit;
    if (text.length >= UNICODE_ESCAPE_LENGTH && text.data[1] == 'u')
        return word_as_hex(bytes_of(text.data + 2, 4), &unit) ? UNICODE_ESCAPE_LENGTH : 0;
    return text.length >= 2 && text.data[1] && strchr("\"\\/bfnrt", text.data[1]) ? 2 : 0;
}

void json_take_characters(struct json *json)
{
    while (json->at < json->end && *json->at != '"') {
        struct bytes rest = bytes_of(json->at, (size_t)(json->end - json->at));
        size_t length = json_character_length(rest);
        bool is_escape = rest.data[0] == '\\';
        if (length == 0) {
            size_t longest = is_escape ? UNICODE_ESCAPE_LENGTH : LONGEST_CHARACTER;
            json->fault = rest.data[0] >= ' ' && rest.length < longest ? JSON_SHORT : JSON_BAD;
            return;
        }
        json->has_escape |= is_escape;
        json->at = pass_plain(json->at + length, json->end);
    }
    if (json->at == json->end)
        json->fault = JSON_SHORT;
}

static inline void take_string(struct json *json)
{
    json->has_escape = false;
    json->at = pass_plain(json->at + 1, json->end);
    if (json->at == json->end || *json->at != '"')
        json_take_characters(json);
    json->at += !json->fault;
}

static inline const uint8_t *take_digits(struct json *json, const uint8_t *at)
{
    const uint8_t *first = at;
    while (at < json->end && byte_is_digit(*at))
        at++;
    if (at == first)
        fail(json, at);
    return at;
}

static inline void take_number(struct json *json)
{
    const uint8_t *end = json->end;
    const uint8_t *at = json->at + (*json->at == '-');
    at = at < end && *at == '0' ? at + 1 : take_digits(json, at);
    if (at < end && *at == '.')
        at = take_digits(json, at + 1);
    if (at < end && (*at | ' ') == 'e')
        at = take_digits(json, at + 1 + (end - at > 1 && (at[1] == '+' || at[1] == '-')));
    if (!json->fault)
        json->at = at;
}

static void take_word(struct json *json, const char *word)
{
    for (; *word && json->at < json->end && *json->at == (uint8_t)*word; word++)
        json->at++;
    if (*word)
        fail(json, json->at);
}

__attribute__((always_inline)) static inline void take_scalar(struct json *json, int first)
{
    if (first == '"')
        take_string(json);
    else if (first == '-' || (first >= '0' && first <= '9'))
        take_number(json);
    else
        take_word(json, first == 't' ? "true" : first == 'f' ? "false" : "null");
}

static inline struct bytes take_key(struct json *json)
{
    if (json_peek(json) != '"') {
        fail(json, json->at);
        return bytes_of(NULL, 0);
    }
    const uint8_t *start = json->at + 1;
    take_string(json);
    struct bytes key = bytes_of(start, json->fault ? 0 : (size_t)(json->at - 1 - start));
    take(json, ':');
    return key;
}

/* A closing bracket is two past its opening one in ASCII. */
static void take_container(struct json *json)
{
    uint8_t closers[LIMIT_JSON_DEPTH];
    size_t depth = 0;
    do {
        int first = json_peek(json);
        bool opens = first == '{' || first == '[';
        if (opens && depth == LIMIT_JSON_DEPTH) {
            json->fault = JSON_DEEP;
            return;
        }
        if (opens)
            closers[depth++] = (uint8_t)(*json->at++ + 2);
        else
            take_scalar(json, first);
        for (; depth && json_peek(json) == closers[depth - 1]; depth--, opens = false)
            json->at++;
        if (depth && !opens)
            take(json, ',');
        if (depth && closers[depth - 1] == '}')
            take_key(json);
    } while (depth && !json->fault);
}

static inline struct bytes take_value(struct json *json)
{
    int first = json_peek(json);
    const uint8_t *start = json->at;
    if (json->fault)
        return bytes_of(NULL, 0);
    if (first == '{' || first == '[')
        take_container(json);
    else
        take_scalar(json, first);
    return bytes_of(start, json->fault ? 0 : (size_t)(json->at - start));
}

struct bytes json_value(struct json *json)
{
    return take_value(json);
}

struct bytes json_key(struct json *json)
{
    return take_key(json);
}

static inline bool has_next(struct json *json, int opener)
{
    bool is_first = !json->has_begun;
    if (is_first && !take(json, opener))
        return false;
    json->has_begun = json_peek(json) != opener + 2;
    if (!json->has_begun)
        json->at++;
    return json->has_begun && (is_first || take(json, ','));
}

bool json_next_member(struct json *json, struct bytes *key, struct bytes *value)
{
    if (!has_next(json, '{'))
        return false;
    *key = take_key(json);
    *value = take_value(json);
    return !json->fault;
}

bool json_next_element(struct json *json, struct bytes *value)
{
    if (!has_next(json, '['))
        return false;
    *value = take_value(json);
    return !json->fault;
}

struct bytes json_member(struct bytes object, const char *key)
{
    struct json json = json_over(object);
    for (struct bytes name, value; json_next_member(&json, &name, &value);) {
        if (words_equal(name, key))
            return value;
    }
    return bytes_of(NULL, 0);
}

void json_put_compact(struct buffer *out, struct bytes text)
{
    if (!buffer_reserve(out, text.length) || text.length == 0)
        return;
    uint8_t *to = out->data + out->length;
    for (struct json json = json_over(text); json_peek(&json) >= 0;) {
        const uint8_t *start = json.at;
        if (*start != '"') {
            *to++ = *json.at++;
            continue;
        }
        take_string(&json);
        to = mempcpy(to, start, (size_t)(json.at - start));
    }
    out->length = (size_t)(to - out->data);
}
