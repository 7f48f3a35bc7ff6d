/* A strict scanner of JSON in memory. It builds no tree: it gives the text of each value, which can
 * be scanned in turn. The first fault sticks, and later calls then give nothing. */
#ifndef LIBTRACE_BASE_JSON_H
#define LIBTRACE_BASE_JSON_H

#include "libtrace/base/buffer.h"

enum json_fault {
    JSON_SOUND,
    JSON_SHORT, /* the text ends too soon, so more of it may help */
    JSON_BAD,
    JSON_DEEP, /* nested beyond LIMIT_JSON_DEPTH */
};

struct json {
    const uint8_t *at; /* after a fault, where that is */
    const uint8_t *end;
    enum json_fault fault;
    bool has_space;  /* white space has been passed; the caller may clear this */
    bool has_escape; /* in the last string */
    bool has_begun;  /* the object or array that is being listed is open */
};

static inline struct json json_over(struct bytes text)
{
    return (struct json){.at = text.data, .end = text.length ? text.data + text.length : text.data};
}

static inline bool json_is_space(uint8_t byte)
{
    return byte <= ' ' && (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t');
}

/* The next byte that is no white space, without taking it; -1 at the end or after a fault. */
static inline int json_peek(struct json *json)
{
    for (; !json->fault && json->at < json->end; json->at++) {
        if (!json_is_space(*json->at))
            return *json->at;
        json->has_space = true;
    }
    return -1;
}

/* Takes any value, and gives its text. A number that reaches the end of the text is taken whole. */
struct bytes json_value(struct json *json);

/* Takes a member's key and its colon, and gives the key without its quotes. */
struct bytes json_key(struct json *json);

/* The length of the character or escape that a string may go on with; 0 if there is none. */
size_t json_character_length(struct bytes text);

/* Takes the characters of a string up to its closing quote, or as many as are whole. For a string
 * that is too long to hold. */
void json_take_characters(struct json *json);

/* Each call takes the next member of the object, or element of the array, that `json` stood at
 * before the first. False after the last, or at a fault. A key is given without its quotes. */
bool json_next_member(struct json *json, struct bytes *key, struct bytes *value);
bool json_next_element(struct json *json, struct bytes *value);

/* The value of an object's member; empty if there is none, or if this is no object. */
struct bytes json_member(struct bytes object, const char *key);

static inline bool json_is_string(struct bytes value)
{
    return value.length >= 2 && value.data[0] == '"';
}

/* What stands between a string's quotes; any other value as it is. */
static inline struct bytes json_unquoted(struct bytes value)
{
    return json_is_string(value) ? bytes_of(value.data + 1, value.length - 2) : value;
}

/* Appends the text that a sound string stands for. False if that holds U+0000 or half a surrogate
 * pair, which become U+FFFD. */
bool json_put_text(struct buffer *out, struct bytes string);

/* Appends sound JSON without its white space. */
void json_put_compact(struct buffer *out, struct bytes text);

enum json_precision {
    JSON_NO_NUMBER, /* or one that is out of range */
    JSON_ROUNDED,
    JSON_EXACT,
};

/* Reads a number times 10 to the `decimals`, never by way of a double. */
enum json_precision json_fixed(struct bytes number, unsigned decimals, int64_t *value);

/* False if it is no number. */
bool json_real(struct bytes number, double *value);

/* Appends a number that reads back the same; null for one that JSON does not have. */
void json_put_real(struct buffer *out, double value);

#endif
