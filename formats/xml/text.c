/* The declared encoding, padding and whatever stands above the root element. */
#include "formats/xml/text.h"

#include "libtrace/base/words.h"
#include "libtrace/io/encoding.h"

enum {
    PROLOG_SIZE = 16 * KIB, /* how far down a bid looks for the root */
    ENCODING_NAME_SIZE = 32,
    LEAST_ENTRIES = 2,
};

static size_t find(struct bytes text, size_t from, const char *wanted)
{
    struct bytes rest = bytes_after(text, from);
    const uint8_t *hit =
        rest.length ? memmem(rest.data, rest.length, wanted, strlen(wanted)) : NULL;
    return hit ? (size_t)(hit - text.data) : SIZE_MAX;
}

struct bytes xml_trim(struct bytes text)
{
    for (text = words_trim(text); bytes_start_with(text, "\n");)
        text = words_trim_start(bytes_after(text, 1));
    while (bytes_end_with(text, "\n"))
        text = words_trim_end(bytes_head(text, text.length - 1));
    return text;
}

uint64_t xml_number(struct bytes text, unsigned base, uint64_t fallback)
{
    uint64_t number;
    return (base == 16 ? word_as_hex : word_as_decimal)(xml_trim(text), &number) ? number
                                                                                 : fallback;
}

static bool is_letter(uint8_t byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

bool xml_starts_tag(struct bytes text, const char *name)
{
    if (text.length < 2 || text.data[0] != '<')
        return false;
    if (!name)
        return is_letter(text.data[1]);
    struct bytes rest = bytes_after(text, 1 + strlen(name));
    return bytes_start_with(bytes_after(text, 1), name) &&
           (rest.length == 0 || strchr(" \t\r\n/>", rest.data[0]));
}

/* A bracket in the middle of a line belongs to a title or a function's name. */
static bool stands_first(struct bytes text, size_t place)
{
    while (place && (text.data[place - 1] == ' ' || text.data[place - 1] == '\t'))
        place--;
    return place == 0 || text.data[place - 1] >= 0x80 || strchr(">\r\n", text.data[place - 1]);
}

size_t xml_find_root(struct bytes text)
{
    for (size_t place = find(text, 0, "<"); place != SIZE_MAX; place = find(text, place + 1, "<")) {
        struct bytes rest = bytes_after(text, place);
        if (xml_starts_tag(rest, NULL) && stands_first(text, place))
            return place;
        if (bytes_start_with(rest, "<!--") && (place = find(text, place, "-->")) == SIZE_MAX)
            break;
    }
    return SIZE_MAX;
}

static bool has_entries(struct bytes head, const char *entry)
{
    unsigned found = 0;
    for (size_t place = find(head, 0, entry); place != SIZE_MAX && found < LEAST_ENTRIES;
         place = find(head, place + 1, entry))
        found += stands_first(head, place);
    return found == LEAST_ENTRIES;
}

enum bid xml_bid(struct bytes head, const struct xml_signs *signs)
{
    uint8_t room[PROLOG_SIZE / 2];
    struct bytes top = encoding_preview(bytes_head(head, PROLOG_SIZE), room);
    size_t root = xml_find_root(top);
    if (xml_starts_tag(bytes_after(top, root), signs->root) &&
        (!signs->witness || find(top, root, signs->witness) != SIZE_MAX))
        return BID_LIKELY;
    return has_entries(head, signs->entry) ? BID_REMAINS : BID_NONE;
}

/* Editors change the bytes and leave the declaration, so it counts only where UTF-8 does not fit.
 */
static bool read_declared_encoding(struct bytes file, char name[ENCODING_NAME_SIZE])
{
    struct bytes prolog = bytes_head(file, MIN(xml_find_root(file), (size_t)PROLOG_SIZE));
    size_t place = find(prolog, 0, "encoding=");
    if (place == SIZE_MAX)
        return false;
    struct bytes value = bytes_after(prolog, place + strlen("encoding='"));
    size_t length = 0;
    for (; length < MIN(value.length, (size_t)ENCODING_NAME_SIZE - 1); length++) {
        uint8_t byte = value.data[length];
        if (!is_letter(byte) && !(byte && strchr("0123456789-_", byte)))
            break;
        name[length] = (char)byte;
    }
    name[length] = 0;
    return length > 0 && strncmp(name, "UTF", 3) != 0 && strncmp(name, "utf", 3) != 0;
}

/* NULL for UTF-8, also where it is cut in a character or has a damaged spot. */
static const char *narrow_encoding(struct bytes file, char declared[ENCODING_NAME_SIZE])
{
    enum utf8_fit fit = utf8_fit_of(file);
    if (fit != UTF8_VALID && read_declared_encoding(file, declared))
        return declared;
    return fit == UTF8_ABSENT ? DEFAULT_CODE_PAGE : NULL;
}

tbt_status xml_text_read(struct input *input, struct xml_text *text)
{
    struct bytes file;
    TRY(input_peek_all(input, &file));
    input_take(input, file.length);
    text->file_size = file.length;

    struct encoding encoding = encoding_of(file);
    while (file.length && file.data[file.length - 1] == 0)
        file.length--;
    file.length = MIN(file.length + file.length % encoding.unit, text->file_size);
    text->padding = text->file_size - file.length;
    text->content = file;

    char declared[ENCODING_NAME_SIZE];
    if (!encoding.name)
        encoding.name = narrow_encoding(file, declared);
    if (!encoding.name)
        return TBT_OK;
    struct decoder decoder = {.input = input, .encoding = encoding};
    tbt_status status = decoder_put(&decoder, &file, &text->recoded);
    decoder_release(&decoder);
    text->content = buffer_bytes(&text->recoded);
    return status;
}
