/* Escaping names for line formats, and undoing it. */
#include "libtrace/base/line_name.h"

#include "libtrace/base/escape.h"
#include "libtrace/base/words.h"

enum {
    ESCAPE_LENGTH = 4
};

/* The byte whose escape the text starts with, or 0. */
static uint8_t escaped_byte(struct bytes text)
{
    uint64_t byte;
    if (text.length < ESCAPE_LENGTH || !bytes_start_with(text, "\\x") ||
        !word_as_hex(bytes_of(text.data + 2, 2), &byte))
        return 0;
    return byte < ' ' || byte > '~' || strchr(" #;:()\\", (int)byte) ? (uint8_t)byte : 0;
}

static bool would_be_misread(struct bytes name, size_t place)
{
    switch (name.data[place]) {
    case '#':
        return place == 0;
    case ' ':
        return place == 0 || place == name.length - 1;
    case '\\':
        return escaped_byte(bytes_after(name, place)) != 0;
    default:
        return false;
    }
}

void line_name_put(struct buffer *out, struct bytes name, const char *special)
{
    size_t done = 0;
    for (size_t i = 0; i < name.length; i++) {
        if (!would_be_misread(name, i))
            continue;
        escape_line(out, bytes_of(name.data + done, i - done), special);
        buffer_printf(out, "\\x%02x", name.data[i]);
        done = i + 1;
    }
    escape_line(out, bytes_after(name, done), special);
}

struct bytes line_name_read(struct bytes text, struct buffer *scratch)
{
    if (text.length == 0 || !memchr(text.data, '\\', text.length))
        return text;
    scratch->length = 0;
    while (text.length) {
        uint8_t byte = escaped_byte(text);
        buffer_put_u8(scratch, byte ? byte : text.data[0]);
        text = bytes_after(text, byte ? ESCAPE_LENGTH : 1);
    }
    return buffer_bytes(scratch);
}

static bool is_qualified(struct bytes name)
{
    for (size_t i = 0; i < name.length; i++) {
        if (name.data[i] == '.' || bytes_start_with(bytes_after(name, i), "::"))
            return true;
    }
    return false;
}

/* A Java method may be called "operator" too, but no name follows the arrow of C++'s. */
static bool is_operator_arrow(struct bytes before, struct bytes after)
{
    return bytes_end_with(before, "operator") &&
           (after.length == 0 || words_consist_of(bytes_head(after, 1), "(*<[-+_ "));
}

static bool joins_calls(struct bytes before, struct bytes after, bool is_jit)
{
    if (before.length == 0 || after.length == 0 || byte_is_blank(after.data[0]) ||
        bytes_end_with(before, " "))
        return false;
    return is_jit || (is_qualified(before) && (is_qualified(after) || bytes_end_with(before, ")")));
}

struct bytes line_name_take_outer(struct bytes *names, bool is_jit)
{
    struct bytes all = *names;
    *names = bytes_after(all, all.length);
    if (all.length == 0 || !memchr(all.data, '-', all.length))
        return all;
    size_t open = 0;
    for (size_t i = 0; i + 1 < all.length; i++) {
        uint8_t byte = all.data[i];
        if (byte == '-' && all.data[i + 1] == '>') {
            struct bytes before = bytes_head(all, i);
            struct bytes after = bytes_after(all, i + 2);
            i++;
            if (open || is_operator_arrow(before, after))
                continue;
            /* No later arrow is tried, which keeps the work linear. */
            if (!joins_calls(before, after, is_jit))
                return all;
            *names = after;
            return before;
        }
        if (byte == '(' || byte == '<' || byte == '{') {
            open++;
        } else if (open && (byte == ')' || byte == '>' || byte == '}')) {
            open--;
        }
    }
    return all;
}
