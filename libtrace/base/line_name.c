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
