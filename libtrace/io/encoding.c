/* Telling encodings apart, and decoding them. */
#include "libtrace/io/encoding.h"

#include <errno.h>
#include <unistd.h>

#include "libtrace/base/escape.h"
#include "libtrace/io/file.h"
#include "libtrace/io/temporary.h"

#define UTF8_MARK "\xef\xbb\xbf"

enum {
    BYTE_ORDER_MARK = 0xfeff,
    UNDECODABLE = 0x01,
    NOT_ASCII = 0xbf, /* stands for any such character in a preview */
};

struct encoding encoding_of(struct bytes head)
{
    for (enum byte_order order = ORDER_LITTLE; order <= ORDER_BIG; order++) {
        struct cursor cursor = cursor_over(head, order);
        uint16_t first = cursor_u16(&cursor);
        uint16_t second = cursor_u16(&cursor);
        if (first == BYTE_ORDER_MARK || (first && second && (first | second) <= UINT8_MAX))
            return (struct encoding){order == ORDER_BIG ? "UTF-16BE" : "UTF-16LE", 2, order};
    }
    return (struct encoding){.unit = 1};
}

enum utf8_fit utf8_fit_of(struct bytes text)
{
    bool has_stray_byte = false;
    bool has_sequence = false;
    for (size_t place = 0, length; place < text.length; place += MAX(length, 1)) {
        length = text.data[place] < 0x80 ? 1 : utf8_character_length(bytes_after(text, place));
        has_stray_byte |= length == 0;
        has_sequence |= length > 1;
    }
    if (!has_stray_byte)
        return UTF8_VALID;
    return has_sequence ? UTF8_FLAWED : UTF8_ABSENT;
}

struct bytes utf8_without_mark(struct bytes text)
{
    return bytes_start_with(text, UTF8_MARK) ? bytes_after(text, strlen(UTF8_MARK)) : text;
}

struct bytes encoding_preview(struct bytes head, uint8_t *room)
{
    struct encoding encoding = encoding_of(head);
    if (encoding.unit == 1)
        return head;
    size_t length = 0;
    for (struct cursor cursor = cursor_over(head, encoding.order); cursor_left(&cursor) >= 2;) {
        uint16_t unit = cursor_u16(&cursor);
        if (unit != BYTE_ORDER_MARK)
            room[length++] = unit < 0x80 ? (uint8_t)unit : NOT_ASCII;
    }
    return bytes_of(room, length);
}

static tbt_status open_decoder(struct decoder *decoder)
{
    decoder->converter = iconv_open("UTF-8", decoder->encoding.name);
    decoder->is_open = (intptr_t)decoder->converter != -1;
    if (decoder->is_open)
        return TBT_OK;
    return session_fail(decoder->input->session, errno == EINVAL ? TBT_UNUSABLE : TBT_SYSTEM,
                        "%s: cannot decode the encoding %s; save the file as UTF-8",
                        decoder->input->name, decoder->encoding.name);
}

tbt_status decoder_put(struct decoder *decoder, struct bytes *rest, struct buffer *out)
{
    if (!decoder->is_open)
        TRY(open_decoder(decoder));
    while (rest->length && buffer_reserve(out, rest->length + KIB)) {
        char *from = (char *)rest->data;
        char *to = (char *)out->data + out->length;
        size_t left = rest->length;
        size_t room = out->capacity - out->length;
        int error = iconv(decoder->converter, &from, &left, &to, &room) == SIZE_MAX ? errno : 0;
        out->length = out->capacity - room;
        *rest = bytes_after(*rest, rest->length - left);
        if (error == E2BIG)
            continue;
        if (error != EILSEQ || left <= decoder->encoding.unit)
            break;
        *rest = bytes_after(*rest, decoder->encoding.unit);
        buffer_put_u8(out, UNDECODABLE);
        decoder->replaced++;
    }
    return out->failed ? session_out_of_memory(decoder->input->session) : TBT_OK;
}

void decoder_release(struct decoder *decoder)
{
    if (decoder->is_open)
        iconv_close(decoder->converter);
}

static tbt_status convert_into(struct input *input, struct decoder *decoder, struct buffer *text,
                               int descriptor)
{
    uint64_t size = 0;
    for (struct bytes all; (all = input_peek(input, 64 * KIB)).length;) {
        struct bytes rest = all;
        text->length = 0;
        TRY(decoder_put(decoder, &rest, text));
        if (!file_write_at(descriptor, buffer_bytes(text), size))
            return temporary_fail(input->session);
        size += text->length;
        input_take(input, rest.length < all.length ? all.length - rest.length : all.length);
    }
    return session_check(input->session);
}

tbt_status encoding_convert_all(struct input *input, struct input **converted)
{
    int descriptor;
    TRY(temporary_open(input->session, &descriptor));
    struct decoder decoder = {.input = input, .encoding = encoding_of(input_peek(input, 4))};
    struct buffer text = {0};
    tbt_status status = convert_into(input, &decoder, &text, descriptor);
    decoder_release(&decoder);
    buffer_release(&text);
    if (status == TBT_OK)
        return input_adopt(input->session, input->name, descriptor, converted);
    close(descriptor);
    return status;
}
