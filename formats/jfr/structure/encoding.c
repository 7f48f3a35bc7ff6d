/* Decodes strings, and encodes all that a flight recording is made of. */
#include "formats/jfr/structure/encoding.h"

enum {
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_MASK = 0xfc00,
    MOST_SHORT_BYTES = 8, /* of an integer, that give seven bits each */
};

static void put_character(struct buffer *out, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned more = (unsigned)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    buffer_put_u8(out, (uint8_t)(leads[more] | code >> (6 * more)));
    while (more--)
        buffer_put_u8(out, (uint8_t)(0x80 | (code >> (6 * more) & 0x3f)));
}

static void take_units(struct cursor *cursor, struct buffer *out)
{
    for (size_t left = jfr_count(cursor); left && !cursor->failed; left--) {
        uint32_t code = (uint16_t)jfr_integer(cursor);
        if ((code & SURROGATE_MASK) == HIGH_SURROGATE && left > 1) {
            struct cursor ahead = *cursor;
            uint32_t low = (uint16_t)jfr_integer(&ahead);
            if ((low & SURROGATE_MASK) == LOW_SURROGATE) {
                code = 0x10000 + ((code - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
                *cursor = ahead;
                left--;
            }
        }
        if (out)
            put_character(out, code);
    }
}

bool jfr_string(struct cursor *cursor, struct buffer *out, uint64_t *key)
{
    uint8_t tag = cursor_u8(cursor);
    if (tag == JFR_STRING_POOLED) {
        *key = jfr_integer(cursor);
        return true;
    }
    if (tag == JFR_STRING_UTF16) {
        take_units(cursor, out);
    } else if (tag == JFR_STRING_UTF8 || tag == JFR_STRING_LATIN1) {
        struct bytes text = cursor_bytes(cursor, jfr_integer(cursor));
        if (out && tag == JFR_STRING_UTF8)
            buffer_put(out, text);
        for (size_t i = 0; out && tag == JFR_STRING_LATIN1 && i < text.length; i++)
            put_character(out, text.data[i]);
    } else if (tag > JFR_STRING_EMPTY) {
        cursor_fail(cursor);
    }
    return false;
}

void jfr_put_integer(struct buffer *out, uint64_t value)
{
    for (int i = 0; i < MOST_SHORT_BYTES && value >= 0x80; i++, value >>= 7)
        buffer_put_u8(out, (uint8_t)(value | 0x80));
    buffer_put_u8(out, (uint8_t)value);
}

void jfr_put_string(struct buffer *out, struct bytes text)
{
    /* The JDK's parser may give null for UTF-8 of no length. */
    buffer_put_u8(out, text.length ? JFR_STRING_UTF8 : JFR_STRING_EMPTY);
    if (!text.length)
        return;
    jfr_put_integer(out, text.length);
    buffer_put(out, text);
}

void jfr_put_record(struct buffer *out, struct buffer *body)
{
    unsigned width = 1;
    while (((uint64_t)body->length + width) >> (7 * width))
        width++;
    jfr_put_integer(out, body->length + width);
    buffer_put(out, buffer_bytes(body));
    out->failed |= body->failed;
    body->length = 0;
}
