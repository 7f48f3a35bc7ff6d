/* A forgiving parser that copies what it reads. It gives up at whatever looks like damage from
 * outside, since that can join the start of one event to the end of another. */
#include "formats/trace_json/reading/repair.h"

#include "libtrace/base/escape.h"
#include "libtrace/base/words.h"

enum {
    DEEPEST_REPAIR = 64,
    MOST_STRAY_BYTES = 32, /* in one string */
};

struct mender {
    struct bytes rest;
    struct buffer *out;
    const char *cause;
};

static struct bytes skip_space(struct bytes text)
{
    while (text.length && json_is_space(text.data[0]))
        text = bytes_after(text, 1);
    return text;
}

static void note_flaw(struct mender *mender, const char *cause)
{
    mender->cause = mender->cause ? mender->cause : cause;
}

static bool copy_if_next(struct mender *mender, const char *token)
{
    mender->rest = skip_space(mender->rest);
    if (!bytes_start_with(mender->rest, token))
        return false;
    buffer_put_text(mender->out, token);
    mender->rest = bytes_after(mender->rest, strlen(token));
    return true;
}

/* The length of a plain word that a closing quote and a colon follow; or 0. */
static size_t unopened_key_length(struct bytes text)
{
    size_t length = 0;
    for (; length < text.length; length++) {
        uint8_t byte = text.data[length];
        bool is_letter = (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
        if (!is_letter && (length == 0 || !(byte_is_digit(byte) || byte == '_' || byte == ' ')))
            break;
    }
    return bytes_start_with(bytes_after(text, length), "\":") ? length : 0;
}

static bool starts_with_key(struct bytes text)
{
    struct json json = json_over(text);
    json_key(&json);
    return !json.fault || unopened_key_length(skip_space(text));
}

/* Whether `text`, which follows a quote, goes on as it would after a value. */
static bool ends_value(struct bytes text, uint8_t closer)
{
    text = skip_space(text);
    if (text.length && text.data[0] == ',')
        return closer == ']' || starts_with_key(bytes_after(text, 1));
    if (text.length == 0 || text.data[0] != closer)
        return false;
    text = skip_space(bytes_after(text, 1));
    return text.length == 0 || strchr(",]}{", text.data[0]);
}

/* What a string holds that it should not. */
struct string_flaws {
    size_t length;   /* up to its closing quote; SIZE_MAX if there is none */
    size_t strays;   /* bytes that are not UTF-8 */
    size_t controls; /* other than white space */
    bool has_quotes;
    bool has_bad_escape;
};

static struct string_flaws survey_string(struct bytes text, uint8_t closer, bool has_escapes)
{
    struct string_flaws flaws = {.length = SIZE_MAX};
    for (size_t at = 0;
         at < text.length && text.data[at] && flaws.strays + flaws.controls <= MOST_STRAY_BYTES;) {
        uint8_t byte = text.data[at];
        struct bytes after = bytes_after(text, at + 1);
        if (byte == '"' && ends_value(after, closer)) {
            flaws.length = at;
            break;
        }
        /* Here the string has run on into the next member or event. */
        if ((byte == '"' &&
             (bytes_start_with(skip_space(after), ":") || bytes_start_with(after, ",\"") ||
              bytes_start_with(after, ",\n") || bytes_start_with(after, ",\r"))) ||
            (byte == ',' && bytes_start_with(skip_space(after), "{\"")))
            break;
        size_t length =
            byte == '\\' && !has_escapes ? 1 : json_character_length(bytes_after(text, at));
        flaws.has_quotes |= byte == '"';
        flaws.has_bad_escape |= byte == '\\' && !length;
        flaws.strays += !length && byte >= 0x80;
        flaws.controls += byte < ' ' && !json_is_space(byte);
        at += MAX(length, 1);
    }
    return flaws;
}

static void put_characters(struct mender *mender, struct bytes text, bool has_escapes)
{
    while (text.length) {
        uint8_t byte = text.data[0];
        size_t length = byte == '\\' && !has_escapes ? 0 : json_character_length(text);
        if (length)
            buffer_put(mender->out, bytes_head(text, length));
        else
            buffer_printf(mender->out, byte < 0x80 ? "\\u%04x" : "\\\\x%02x", byte);
        if (!length)
            note_flaw(mender, byte == '"'    ? "a quote in a string is not escaped"
                              : byte == '\\' ? "a backslash in a string is not escaped"
                              : byte < ' '   ? "a string holds a control character"
                                             : "a string holds bytes that are not UTF-8");
        text = bytes_after(text, MAX(length, 1));
    }
}

/* One bad escape shows that the writer escapes nothing, so that \n in C:\new is no newline either.
 */
static bool mend_string(struct mender *mender, uint8_t closer)
{
    struct bytes text = bytes_after(mender->rest, 1);
    struct string_flaws flaws = survey_string(text, closer, true);
    bool has_escapes = !flaws.has_bad_escape;
    if (!has_escapes)
        flaws = survey_string(text, closer, false);
    /* A producer makes one kind of mistake. Several in one string are noise from outside. */
    int kinds = (flaws.strays > 0) + (flaws.controls > 0) + flaws.has_quotes;
    if (flaws.length == SIZE_MAX || kinds > 1)
        return false;
    buffer_put_u8(mender->out, '"');
    put_characters(mender, bytes_head(text, flaws.length), has_escapes);
    buffer_put_u8(mender->out, '"');
    mender->rest = bytes_after(text, flaws.length + 1);
    return true;
}

static bool mend_scalar(struct mender *mender, uint8_t closer)
{
    static const char *const words[] = {"NaN",       "nan", "-nan", "Infinity",
                                        "-Infinity", "inf", "-inf"};
    struct json json = json_over(mender->rest);
    struct bytes value = json_value(&json);
    struct bytes after = bytes_after(mender->rest, value.length);
    if (!json.fault && (!json_is_string(value) || ends_value(after, closer))) {
        buffer_put(mender->out, value);
        mender->rest = after;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (bytes_start_with(mender->rest, words[i])) {
            note_flaw(mender, "NaN or infinity is no number in JSON, and becomes a string");
            buffer_printf(mender->out, "\"%s\"", words[i]);
            mender->rest = bytes_after(mender->rest, strlen(words[i]));
            return true;
        }
    }
    return bytes_start_with(mender->rest, "\"") && mend_string(mender, closer);
}

static bool mend_key(struct mender *mender)
{
    mender->rest = skip_space(mender->rest);
    size_t length = unopened_key_length(mender->rest);
    if (length) {
        note_flaw(mender, "a key lacks its opening quote");
        buffer_put_u8(mender->out, '"');
        length += strlen("\":");
    } else {
        struct json json = json_over(mender->rest);
        json_key(&json);
        length = json.fault ? 0 : (size_t)(json.at - mender->rest.data);
    }
    buffer_put(mender->out, bytes_head(mender->rest, length));
    mender->rest = bytes_after(mender->rest, length);
    return length > 0;
}

static bool mend_value(struct mender *mender, uint8_t closer, unsigned depth)
{
    bool is_object = copy_if_next(mender, "{");
    if (!is_object && !copy_if_next(mender, "["))
        return mend_scalar(mender, closer);
    const char *end = is_object ? "}" : "]";
    if (copy_if_next(mender, end))
        return true;
    do {
        if (depth == DEEPEST_REPAIR || (is_object && !mend_key(mender)) ||
            !mend_value(mender, (uint8_t)*end, depth + 1))
            return false;
    } while (copy_if_next(mender, ","));
    return copy_if_next(mender, end);
}

struct json_repair json_repair(struct bytes text, struct buffer *out)
{
    struct mender mender = {text, out, NULL};
    bool is_mended = mend_value(&mender, '}', 0) && mender.cause;
    return (struct json_repair){is_mended ? text.length - mender.rest.length : 0, mender.cause};
}
