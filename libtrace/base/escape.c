/* Escaping for line formats, JSON and XML. */
#include "libtrace/base/escape.h"

size_t utf8_character_length(struct bytes text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text.length == 0)
        return 0;
    uint8_t lead = text.data[0];
    if (lead < 0x80)
        return 1;
    size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf4 || length > text.length)
        return 0;
    uint32_t code = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text.data[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    bool noncharacter = code == 0xfffe || code == 0xffff;
    return code < smallest[length] || code > 0x10ffff || surrogate || noncharacter ? 0 : length;
}

/* Terminals also obey the C1 controls, U+0080 to U+009F. */
static bool is_control(struct bytes character)
{
    uint8_t lead = character.data[0];
    return lead < 0x20 || lead == 0x7f || (lead == 0xc2 && character.data[1] < 0xa0);
}

/* Takes one character off `text`. One invalid byte comes back with `valid` false. */
static struct bytes take_character(struct bytes *text, bool *valid)
{
    size_t length = utf8_character_length(*text);
    *valid = length > 0;
    struct bytes character = bytes_head(*text, *valid ? length : 1);
    *text = bytes_after(*text, character.length);
    return character;
}

static void put_as_hex(struct buffer *out, struct bytes character)
{
    for (size_t i = 0; i < character.length; i++)
        buffer_printf(out, "\\x%02x", character.data[i]);
}

void escape_line(struct buffer *out, struct bytes text, const char *special)
{
    while (text.length) {
        bool valid;
        struct bytes character = take_character(&text, &valid);
        if (!valid || is_control(character) || (*special && strchr(special, character.data[0])))
            put_as_hex(out, character);
        else
            buffer_put(out, character);
    }
}

void escape_json(struct buffer *out, struct bytes text)
{
    buffer_put_u8(out, '"');
    while (text.length) {
        bool valid;
        struct bytes character = take_character(&text, &valid);
        uint8_t last = character.data[character.length - 1];
        if (!valid)
            buffer_printf(out, "\\\\x%02x", last);
        else if (last == '"' || last == '\\')
            buffer_printf(out, "\\%c", last);
        else if (is_control(character))
            buffer_printf(out, "\\u%04x", last);
        else
            buffer_put(out, character);
    }
    buffer_put_u8(out, '"');
}

static const char *xml_entity(uint8_t byte)
{
    switch (byte) {
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '&':
        return "&amp;";
    case '"':
        return "&quot;";
    case '\t':
        return "&#9;";
    case '\n':
        return "&#10;";
    case '\r':
        return "&#13;";
    default:
        return NULL;
    }
}

void escape_xml(struct buffer *out, struct bytes text)
{
    while (text.length) {
        bool valid;
        struct bytes character = take_character(&text, &valid);
        const char *entity = xml_entity(character.data[0]);
        if (entity)
            buffer_put_text(out, entity);
        else if (!valid || is_control(character))
            put_as_hex(out, character);
        else
            buffer_put(out, character);
    }
}
