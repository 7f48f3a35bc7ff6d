/* Directories may hold any character, so a path is taken to reach the text's last slash. */
#include "libtrace/stages/redact/paths.h"

#include "libtrace/base/words.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HEX_DIGITS "0123456789abcdefABCDEF"
#define BEFORE_WORD " \t([{<:;,@'\"`|"

enum {
    LEAST_ADDRESS_DIGITS = 8,
    LEAST_BARE_ADDRESS_DIGITS = 12,
};

static bool is_one_of(uint8_t byte, const char *characters)
{
    return byte && strchr(characters, byte);
}

static size_t length_of(struct bytes text, const char *characters)
{
    size_t length = 0;
    while (length < text.length && is_one_of(text.data[length], characters))
        length++;
    return length;
}

static size_t length_before(struct bytes text, const char *characters)
{
    size_t length = 0;
    while (length < text.length && !is_one_of(text.data[length], characters))
        length++;
    return length;
}

/* The length of a URL's start, such as "https://"; 0 if it is no URL. */
static size_t scheme_length(struct bytes text)
{
    size_t length = length_of(text, LETTERS "+-");
    return length && bytes_start_with(bytes_after(text, length), "://") ? length + 3 : 0;
}

static struct bytes after_last_slash(struct bytes text)
{
    size_t start = text.length;
    while (start > 0 && !is_one_of(text.data[start - 1], "/\\"))
        start--;
    return bytes_after(text, start);
}

struct bytes path_last_part(struct bytes path)
{
    if (bytes_start_with(path, "data:"))
        return bytes_head(path, strlen("data"));
    size_t scheme = scheme_length(path);
    path = bytes_after(path, scheme);
    path = bytes_head(path, length_before(path, scheme ? "?#" : "?"));
    if (scheme)
        path = bytes_after(path, length_before(path, "/"));
    path = after_last_slash(path);
    return bytes_head(path, length_before(path, ";"));
}

static bool starts_path(struct bytes text)
{
    size_t lead = length_of(text, ".~");
    if (length_of(text, LETTERS) == 1 && bytes_start_with(bytes_after(text, 1), ":"))
        lead = 2;
    struct bytes rest = bytes_after(text, lead);
    return scheme_length(text) || (rest.length > 1 && is_one_of(rest.data[0], "/\\") &&
                                   !is_one_of(rest.data[1], " =()>,*"));
}

/* Appends what stays of the path that starts the text, and gives what follows it. */
static struct bytes put_path(struct buffer *out, struct bytes text)
{
    if (scheme_length(text)) {
        size_t length = length_before(text, " )\"'");
        struct bytes rest = bytes_after(text, length);
        /* A file's URL may be written with the spaces of its directories. */
        if (bytes_start_with(text, "file:") && after_last_slash(rest).length < rest.length)
            return after_last_slash(rest);
        buffer_put(out, path_last_part(bytes_head(text, length)));
        return rest;
    }
    size_t query = length_before(text, "?");
    buffer_put(out, after_last_slash(bytes_head(text, query)));
    text = bytes_after(text, query);
    return bytes_after(text, length_before(text, " )\"'"));
}

static size_t address_length(struct bytes text)
{
    size_t digits = bytes_start_with(text, "0x") ? length_of(bytes_after(text, 2), HEX_DIGITS) : 0;
    return digits >= LEAST_ADDRESS_DIGITS ? digits + 2 : 0;
}

void name_put_without_places(struct buffer *out, struct bytes name)
{
    if (name.length >= LEAST_BARE_ADDRESS_DIGITS && words_consist_of(name, HEX_DIGITS)) {
        buffer_put_text(out, "[address]");
        return;
    }
    for (uint8_t before = ' '; name.length;) {
        bool starts_word = is_one_of(before, BEFORE_WORD);
        if ((starts_word || is_one_of(before, "=*^")) && starts_path(name)) {
            name = put_path(out, name);
            before = 0;
        } else if (starts_word && address_length(name)) {
            buffer_put_text(out, "[address]");
            name = bytes_after(name, address_length(name));
            before = ' ';
        } else {
            before = name.data[0];
            buffer_put_u8(out, before);
            name = bytes_after(name, 1);
        }
    }
}
