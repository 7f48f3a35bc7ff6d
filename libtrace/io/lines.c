/* Splitting an input into lines, and decoding them. */
#include "libtrace/io/lines.h"

#include "libtrace/base/escape.h"
#include "libtrace/base/words.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    HEAD_SIZE = 64 * KIB,
    PREVIEW_LINES = 4096,
    MOST_UTF8_PER_BYTE = 3,
    /* A name may hold a control character. Random bytes hold many. */
    MOST_CONTROLS = 2,
};

static struct text_encoding detect_encoding(struct bytes head)
{
    struct text_encoding encoding = {.unit = 1, .line_end = '\n'};
    head = bytes_head(head, HEAD_SIZE);
    for (enum byte_order order = ORDER_LITTLE; order <= ORDER_BIG; order++) {
        struct cursor cursor = cursor_over(head, order);
        uint16_t first = cursor_u16(&cursor);
        uint16_t second = cursor_u16(&cursor);
        if (first == 0xfeff || (first && second && first < 0x80 && second < 0x80)) {
            encoding.unit = 2;
            encoding.order = order;
        }
    }
    if (!words_contain(head, "\n") && words_contain(head, "\r"))
        encoding.line_end = '\r';
    return encoding;
}

static struct bytes tidy(struct bytes text)
{
    if (bytes_start_with(text, BYTE_ORDER_MARK))
        text = bytes_after(text, strlen(BYTE_ORDER_MARK));
    return words_trim_end(text);
}

void text_preview_start(struct text_preview *preview, struct bytes head)
{
    struct text_encoding encoding = detect_encoding(head);
    preview->rest = head;
    preview->line_end = encoding.line_end;
    preview->lines_left = PREVIEW_LINES;
    if (encoding.unit == 1)
        return;
    struct cursor cursor =
        cursor_over(bytes_head(head, 2 * sizeof preview->narrowed), encoding.order);
    size_t length = 0;
    while (cursor_left(&cursor) >= 2) {
        uint16_t unit = cursor_u16(&cursor);
        if (unit != 0xfeff)
            preview->narrowed[length++] = unit < 0x80 ? (uint8_t)unit : '?';
    }
    preview->rest = bytes_of(preview->narrowed, length);
}

bool text_preview_next(struct text_preview *preview, struct bytes *text)
{
    if (preview->rest.length == 0 || preview->lines_left == 0)
        return false;
    preview->lines_left--;
    *text = tidy(words_take_until(&preview->rest, preview->line_end));
    return true;
}

struct bytes lines_open(struct lines *lines, struct input *input)
{
    struct bytes head = input_peek(input, 1);
    if (head.length && !input_stalls(input, HEAD_SIZE))
        input_peek(input, HEAD_SIZE);
    head = bytes_head(input_buffered(input), HEAD_SIZE);
    *lines = (struct lines){.input = input, .encoding = detect_encoding(head)};
    return head;
}

void lines_release(struct lines *lines)
{
    if (lines->has_converter)
        iconv_close(lines->converter);
    buffer_release(&lines->converted);
}

static bool open_converter(struct lines *lines)
{
    const char *name = lines->encoding.unit == 1            ? "WINDOWS-1252"
                       : lines->encoding.order == ORDER_BIG ? "UTF-16BE"
                                                            : "UTF-16LE";
    lines->converter = iconv_open("UTF-8", name);
    lines->has_converter = (intptr_t)lines->converter != -1;
    if (!lines->has_converter)
        session_fail_errno(lines->input->session, lines->input->name, "convert its text to UTF-8");
    return lines->has_converter;
}

/* Leaves the text alone if it does not convert. */
static bool convert(struct lines *lines, struct bytes *text)
{
    if (text->length == 0)
        return true;
    if (!lines->has_converter && !open_converter(lines))
        return false;
    size_t room = text->length * MOST_UTF8_PER_BYTE;
    if (!buffer_reserve(&lines->converted, room)) {
        session_out_of_memory(lines->input->session);
        return false;
    }
    char *from = (char *)text->data;
    char *to = (char *)lines->converted.data;
    size_t left = text->length;
    if (iconv(lines->converter, &from, &left, &to, &room) == (size_t)-1)
        return false;
    *text = bytes_of(lines->converted.data, (size_t)((uint8_t *)to - lines->converted.data));
    return true;
}

/* A name cut in the middle of a character leaves a stray byte in a line that is still UTF-8. */
static bool is_in_code_page(struct bytes text)
{
    bool has_stray_bytes = false;
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] < 0x80)
            continue;
        if (utf8_character_length(bytes_after(text, i)))
            return false;
        has_stray_bytes = true;
    }
    return has_stray_bytes;
}

/* Nearly every line is, so this looks at eight bytes at once. */
static bool is_printable_ascii(struct bytes text)
{
    static const uint64_t ones = UINT64_MAX / 0xff;
    struct cursor cursor = cursor_over(words_trim_start(text), ORDER_LITTLE);
    uint64_t high_bits = 0;
    while (cursor_left(&cursor)) {
        uint64_t bytes =
            cursor_left(&cursor) >= sizeof bytes ? cursor_u64(&cursor) : cursor_u8(&cursor) * ones;
        high_bits |= bytes | (bytes - ' ' * ones);
    }
    return (high_bits & 0x80 * ones) == 0;
}

static void decode(struct lines *lines, struct line *line)
{
    line->is_zeroed = line->text.length && bytes_are_zero(line->text);
    if (lines->encoding.unit == 2)
        line->is_unreadable |= !convert(lines, &line->text);
    else if (!line->is_unreadable && is_in_code_page(line->text))
        convert(lines, &line->text);
    line->is_unreadable |= bytes_before_nul(line->text).length < line->text.length ||
                           words_count_controls(line->text) > MOST_CONTROLS;
}

/* Moves `searched` to the line's end, or as far as the bytes go. */
static bool find_line_end(struct lines *lines, struct bytes bytes)
{
    if (lines->encoding.unit == 1) {
        struct bytes rest = bytes_after(bytes, lines->searched);
        lines->searched += words_take_until(&rest, lines->encoding.line_end).length;
        return lines->searched < bytes.length;
    }
    struct cursor cursor = cursor_over(bytes_after(bytes, lines->searched), lines->encoding.order);
    for (; cursor_left(&cursor) >= 2; lines->searched += 2) {
        if (cursor_u16(&cursor) == lines->encoding.line_end)
            return true;
    }
    return false;
}

enum line_outcome lines_next(struct lines *lines, struct line *line)
{
    struct input *input = lines->input;
    struct bytes bytes = input_buffered(input);
    bool is_terminated;
    while (!(is_terminated = find_line_end(lines, bytes))) {
        if (lines->searched > LIMIT_RECORD_SIZE) {
            input_take(input, lines->searched - lines->encoding.unit);
            lines->searched = 0;
            lines->is_overlong = true;
        }
        size_t held = input_buffered(input).length;
        if (input_stalls(input, held + 1))
            return LINE_STALLED;
        bytes = input_peek(input, held + 1);
        if (bytes.length == held)
            break;
    }
    if (bytes.length == 0)
        return LINE_NONE;

    *line = (struct line){
        .text = is_terminated ? bytes_head(bytes, lines->searched) : bytes,
        .number = ++lines->number,
        .offset = input->offset,
        .length = is_terminated ? lines->searched + lines->encoding.unit : bytes.length,
        .is_terminated = is_terminated,
        .is_unreadable = lines->is_overlong,
    };
    input_take(input, (size_t)line->length);
    lines->searched = 0;
    lines->is_overlong = false;
    if (lines->encoding.unit == 2 || !is_printable_ascii(words_trim_end(line->text)))
        decode(lines, line);
    line->text = tidy(line->text);
    return input->session->status == TBT_OK ? LINE_READ : LINE_NONE;
}
