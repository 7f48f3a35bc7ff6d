/* Parses frames and labels as Go prints them. */
#include "formats/pprof_text/comments.h"

#include "libtrace/base/words.h"

bool pprof_text_address(struct bytes word, uint64_t *address)
{
    return bytes_start_with(word, "0x") && word_as_hex(bytes_after(word, 2), address);
}

bool pprof_text_frame(struct text_reader *reader, struct bytes text, struct frame *frame)
{
    struct catalog *catalog = reader->base.session->catalog;
    *frame = (struct frame){.mode = MODE_USER};
    if (!pprof_text_address(words_take_first(&text), &frame->address))
        return false;
    if (text.length == 0)
        return true;

    /* Names and paths may both hold spaces, so it is the offset that parts them. */
    struct bytes name = text;
    struct bytes word, digits;
    do
        word = words_take_first(&text);
    while (word.length && !words_split_last(&word, "+0x", &digits));
    uint64_t offset, line;
    if (word.length == 0 || !word_as_hex(digits, &offset) ||
        !words_split_last(&text, ":", &digits) || !word_as_decimal(digits, &line))
        return false;
    name.length = (size_t)(word.data - name.data) + word.length;
    struct symbol symbol = {.start = ABSENT, .line = (uint32_t)line};
    symbol.name = catalog_intern(catalog, bytes_head(name, LIMIT_NAME_LENGTH));
    symbol.file = catalog_intern(catalog, bytes_head(text, LIMIT_NAME_LENGTH));
    frame->symbol = catalog_intern_symbol(catalog, symbol);
    return true;
}

static void put_utf8(struct buffer *out, uint64_t code)
{
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned more = (unsigned)((code >= 0x80) + (code >= 0x800) + (code >= 0x10000));
    buffer_put_u8(out, (uint8_t)(leads[more] | code >> 6 * more));
    while (more--)
        buffer_put_u8(out, (uint8_t)(0x80 | (code >> 6 * more & 0x3f)));
}

/* `text` starts after the backslash. */
static bool take_escape(struct bytes *text, struct buffer *out)
{
    static const char letters[] = "abfnrtv\\\"";
    static const char meanings[] = "\a\b\f\n\r\t\v\\\"";
    uint8_t letter = text->length ? text->data[0] : 0;
    *text = bytes_after(*text, 1);
    const char *simple = letter ? strchr(letters, letter) : NULL;
    if (simple) {
        buffer_put_u8(out, (uint8_t)meanings[simple - letters]);
        return true;
    }
    size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    uint64_t code;
    if (!word_as_hex(bytes_head(*text, digits), &code))
        return false;
    *text = bytes_after(*text, digits);
    if (letter == 'x')
        buffer_put_u8(out, (uint8_t)code);
    else
        put_utf8(out, code);
    return true;
}

static bool take_mark(struct bytes *text, const char *mark)
{
    *text = words_trim_start(*text);
    if (!bytes_start_with(*text, mark))
        return false;
    *text = bytes_after(*text, strlen(mark));
    return true;
}

static bool take_quoted(struct text_reader *reader, struct bytes *text, uint32_t *string)
{
    struct buffer *out = &reader->scratch;
    out->length = 0;
    if (!take_mark(text, "\""))
        return false;
    while (text->length && text->data[0] != '"') {
        uint8_t byte = text->data[0];
        *text = bytes_after(*text, 1);
        if (byte != '\\')
            buffer_put_u8(out, byte);
        else if (!take_escape(text, out))
            return false;
    }
    reader->batch->failed |= out->failed;
    *string = catalog_intern(reader->base.session->catalog,
                             bytes_head(buffer_bytes(out), LIMIT_NAME_LENGTH));
    return take_mark(text, "\"");
}

bool pprof_text_label(struct text_reader *reader, struct bytes *text, struct label *label)
{
    *label = (struct label){0};
    return take_quoted(reader, text, &label->key) && take_mark(text, ":") &&
           take_quoted(reader, text, &label->text) &&
           (take_mark(text, ",") || take_mark(text, "}"));
}
