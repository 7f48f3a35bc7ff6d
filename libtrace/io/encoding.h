/* The one way from bytes to UTF-8 text, by iconv. Text is UTF-8, UTF-16, or Windows-1252, which
 * covers Latin-1, unless its format lets it name another encoding. */
#ifndef LIBTRACE_IO_ENCODING_H
#define LIBTRACE_IO_ENCODING_H

#include <iconv.h>

#include "libtrace/io/input.h"

#define DEFAULT_CODE_PAGE "WINDOWS-1252"

struct encoding {
    const char *name; /* iconv's; NULL for what looks like UTF-8 */
    size_t unit;      /* 1 or 2 bytes */
    enum byte_order order;
};

/* UTF-16 if the text starts with its byte order mark, or with two characters of Latin-1 in it. */
struct encoding encoding_of(struct bytes head);

enum utf8_fit {
    UTF8_VALID,
    UTF8_FLAWED, /* stray bytes beside valid characters, as where a name was cut within one */
    UTF8_ABSENT, /* all bytes outside ASCII are stray, so the text is in a code page */
};

enum utf8_fit utf8_fit_of(struct bytes text);
struct bytes utf8_without_mark(struct bytes text);

/* The start of a text with a byte for each character, good enough to judge its syntax. That is
 * `head` itself, unless it is UTF-16: then it is in `room`, which needs half as many bytes. */
struct bytes encoding_preview(struct bytes head, uint8_t *room);

/* Set `input` and `encoding`, which must have a name, and zero the rest. */
struct decoder {
    const struct input *input;
    struct encoding encoding;
    uint64_t replaced; /* how many units did not decode */
    bool is_open;
    iconv_t converter;
};

/* Appends the UTF-8 of `rest`, which may be any piece of the input. A last character that is cut or
 * invalid stays in `rest`. Any other that does not decode becomes U+0001, which XML and JSON
 * forbid, so that a parser reports the place. */
TBT_MUST_CHECK tbt_status decoder_put(struct decoder *decoder, struct bytes *rest,
                                      struct buffer *out);
void decoder_release(struct decoder *decoder);

/* Reads all of an input that is in UTF-16, and gives its UTF-8 as another, in a temporary file. */
TBT_MUST_CHECK tbt_status encoding_convert_all(struct input *input, struct input **converted);

#endif
