/* Splitting an input into lines, and decoding them. */
#include "libtrace/io/lines.h"

#include "libtrace/base/words.h"

enum {
    HEAD_SIZE = 64 * KIB,
    PREVIEW_LINES = 4096,
    /* A name may hold a control character. Random bytes hold many. */
    MOST_CONTROLS = 2,
};

static uint8_t line_end_of(struct bytes head)
{
    return !words_contain(head, "\n") && words_contain(head, "\r") ? '\r' : '\n';
}

/* Files that were joined have a byte order mark at the start of each part. */
static struct bytes tidy(struct bytes text)
{
    return words_trim_end(utf8_without_mark(text));
}

void text_preview_start(struct text_preview *preview, struct bytes head)
{
    preview->line_end = line_end_of(bytes_head(head, HEAD_SIZE));
    preview->lines_left = PREVIEW_LINES;
    if (encoding_of(head).unit == 2)
        head = bytes_head(head, 2 * sizeof preview->narrowed);
    preview->rest = encoding_preview(head, preview->narrowed);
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
    struct encoding encoding = encoding_of(head);
    encoding.name = encoding.name ? encoding.name : DEFAULT_CODE_PAGE;
    *lines = (struct lines){.input = input,
                            .decoder = {.input = input, .encoding = encoding},
                            .line_end = line_end_of(head)};
    return head;
}

void lines_release(struct lines *lines)
{
    decoder_release(&lines->decoder);
    buffer_release(&lines->converted);
}

/* Leaves the text alone if any of it does not convert. */
static bool convert(struct lines *lines, struct bytes *text)
{
    struct bytes rest = *text;
    lines->converted.length = 0;
    lines->decoder.replaced = 0;
    if (decoder_put(&lines->decoder, &rest, &lines->converted) != TBT_OK || rest.length ||
        lines->decoder.replaced)
        return false;
    if (text->length)
        *text = buffer_bytes(&lines->converted);
    return true;
}

/* Nearly every line is plain ASCII and needs no decoding, so this checks eight bytes at once. */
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
    if (lines->decoder.encoding.unit == 2)
        line->is_unreadable |= !convert(lines, &line->text);
    else if (!line->is_unreadable && utf8_fit_of(line->text) == UTF8_ABSENT)
        convert(lines, &line->text);
    line->is_unreadable |= bytes_before_nul(line->text).length < line->text.length ||
                           words_count_controls(line->text) > MOST_CONTROLS;
}

/* Moves `searched` to the line's end, or as far as the bytes go. */
static bool find_line_end(struct lines *lines, struct bytes bytes)
{
    if (lines->decoder.encoding.unit == 1) {
        struct bytes rest = bytes_after(bytes, lines->searched);
        lines->searched += words_take_until(&rest, lines->line_end).length;
        return lines->searched < bytes.length;
    }
    struct cursor cursor =
        cursor_over(bytes_after(bytes, lines->searched), lines->decoder.encoding.order);
    for (; cursor_left(&cursor) >= 2; lines->searched += 2) {
        if (cursor_u16(&cursor) == lines->line_end)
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
            input_take(input, lines->searched - lines->decoder.encoding.unit);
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
        .length = is_terminated ? lines->searched + lines->decoder.encoding.unit : bytes.length,
        .is_terminated = is_terminated,
        .is_unreadable = lines->is_overlong,
    };
    input_take(input, (size_t)line->length);
    lines->searched = 0;
    lines->is_overlong = false;
    if (lines->decoder.encoding.unit == 2 ||
        (!lines->is_skimming && !is_printable_ascii(words_trim_end(line->text))))
        decode(lines, line);
    line->text = tidy(line->text);
    return input->session->status == TBT_OK ? LINE_READ : LINE_NONE;
}
