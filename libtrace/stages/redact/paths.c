/* Directories may hold any character, so a path is taken to reach the text's last slash, unless a
 * line number has ended it before. */
#include "libtrace/stages/redact/paths.h"

#include "libtrace/base/words.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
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

/* A backslash alone is mostly an escape, as in a regular expression. */
static bool starts_windows_directory(struct bytes text)
{
    text = bytes_after(text, length_of(text, "\\"));
    size_t length = length_before(text, "\\");
    return length > 1 && length < text.length && length_of(text, LETTERS DIGITS "?.") > 0 &&
           length_before(bytes_head(text, length), "[]") == length;
}

static bool starts_path(struct bytes text)
{
    size_t lead = length_of(text, ".~");
    if (length_of(text, LETTERS) == 1 && bytes_start_with(bytes_after(text, 1), ":"))
        lead = 2;
    struct bytes rest = bytes_after(text, lead);
    if (lead == 0 && bytes_start_with(text, "\\"))
        return starts_windows_directory(text);
    return scheme_length(text) || (rest.length > 1 && is_one_of(rest.data[0], "/\\") &&
                                   !is_one_of(rest.data[1], " =()>,*^"));
}

static bool has_directory(struct bytes text)
{
    struct bytes rest = bytes_after(text, length_before(text, "/\\") + 1);
    return length_of(bytes_after(rest, length_before(rest, "/\\ ")), "/\\") > 0;
}

/* Whether a path starts at this place. Where no word does, as in "-I/usr/include", it has to show
 * a directory. */
static bool has_path_at(struct bytes name, size_t place)
{
    struct bytes before = bytes_head(name, place);
    struct bytes text = bytes_after(name, place);
    uint8_t last = place ? name.data[place - 1] : ' ';
    /* Firefox calls a function within another OUTER/<. */
    if (bytes_end_with(before, "/<"))
        return false;
    if (is_one_of(last, BEFORE_WORD "=*^"))
        return starts_path(text);
    bool follows_option = place >= 2 && name.data[place - 2] == '-' &&
                          (place == 2 || is_one_of(name.data[place - 3], BEFORE_WORD));
    return (follows_option || !is_one_of(last, LETTERS DIGITS "/")) &&
           length_of(bytes_head(text, 1), is_one_of(last, ".~") ? "/" : "/.~") &&
           starts_path(text) && has_directory(text);
}

/* Up to a query, or to the bracket after a line number, as in "(lambda at /a/b.cpp:1:2)". */
static size_t path_length(struct bytes text)
{
    bool is_in_number = false;
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = text.data[i];
        if (byte == '?' || (byte == ')' && is_in_number))
            return i;
        is_in_number = byte_is_digit(byte) && (is_in_number || (i && text.data[i - 1] == ':'));
    }
    return text.length;
}

/* Brackets and quotes are legal within a URL or a query, so only those at a word's end close it. */
static size_t word_length(struct bytes text)
{
    size_t length = length_before(text, " ");
    while (length > 0 && is_one_of(text.data[length - 1], ")\"'"))
        length--;
    return length;
}

/* Gives what stays of the path that starts the text, and leaves in that what follows the path. */
static struct bytes take_path(struct bytes *text)
{
    struct bytes whole = *text;
    if (scheme_length(whole)) {
        *text = bytes_after(whole, word_length(whole));
        /* A file's URL may be written with the spaces of its directories. */
        if (!bytes_start_with(whole, "file:") || after_last_slash(*text).length == text->length)
            return path_last_part(bytes_head(whole, word_length(whole)));
        *text = after_last_slash(*text);
        return bytes_head(whole, 0);
    }
    size_t length = path_length(whole);
    *text = bytes_after(whole, length);
    if (bytes_start_with(*text, "?"))
        *text = bytes_after(*text, word_length(*text));
    return after_last_slash(bytes_head(whole, length));
}

static size_t address_length(struct bytes text)
{
    size_t digits = bytes_start_with(text, "0x") ? length_of(bytes_after(text, 2), HEX_DIGITS) : 0;
    return digits >= LEAST_ADDRESS_DIGITS ? digits + 2 : 0;
}

void name_without_places(struct bytes name, struct name_keeper keeper)
{
    if (name.length >= LEAST_BARE_ADDRESS_DIGITS && words_consist_of(name, HEX_DIGITS)) {
        keeper.keep(keeper.context, bytes_of(NULL, 0));
        return;
    }
    for (struct bytes rest = name; rest.length;) {
        size_t place = name.length - rest.length;
        if (has_path_at(name, place)) {
            struct bytes kept = take_path(&rest);
            if (kept.length)
                keeper.keep(keeper.context, kept);
        } else if ((!place || is_one_of(name.data[place - 1], BEFORE_WORD)) &&
                   address_length(rest)) {
            keeper.keep(keeper.context, bytes_of(NULL, 0));
            rest = bytes_after(rest, address_length(rest));
        } else {
            keeper.keep(keeper.context, bytes_head(rest, 1));
            rest = bytes_after(rest, 1);
        }
    }
}
