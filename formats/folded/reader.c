/* Reads folded stacks. A line becomes one row of a histogram. */
#include <inttypes.h>

#include "formats/folded/folded.h"
#include "formats/folded/syntax.h"
#include "libtrace/base/line_name.h"
#include "libtrace/base/words.h"
#include "libtrace/pipeline/text_reader.h"

/* Totals in units of the last decimal stay below this, so that many can still be added up. */
#define LARGEST_SCALED_TOTAL 1e16
/* How much more than its first lines a stream is expected to hold. */
#define ROOM_FOR_STREAM 1e3

enum {
    STREAM_DECIMALS = 6
};

/* What an event must know of its counts before the first of them is added. */
struct count_range {
    double total; /* without signs */
    unsigned decimals;
    bool has_negative;
};

struct folded_reader {
    struct text_reader base;
    struct folded_layout layout;
    struct count_range range;
    uint32_t event;
    bool has_rounded;
};

static void widen_range(struct count_range *range, struct bytes text)
{
    struct bytes rest = text;
    uint64_t whole;
    if (word_as_decimal(words_take_last(&rest), &whole)) {
        range->total += (double)whole;
        return;
    }
    struct folded_line line = folded_parse_line(text);
    uint64_t rounded = folded_count_scale(line.count, 0);
    if (line.kind != KIND_STACK || rounded > INT64_MAX)
        return;
    range->total += (double)rounded;
    range->has_negative |= line.count.is_negative;
    if (line.count.exponent < 0)
        range->decimals = MAX(range->decimals, (unsigned)-line.count.exponent);
}

/* A fraction or a sign may first show in the last line, so a file is read twice. */
static struct count_range range_of_file(struct input *input)
{
    struct count_range range = {0};
    uint64_t start = input->offset;
    struct lines lines;
    struct line line;
    lines_open(&lines, input);
    lines.is_skimming = true;
    while (session_check(input->session) == TBT_OK && lines_next(&lines, &line) == LINE_READ) {
        if (!line.is_unreadable)
            widen_range(&range, line.text);
    }
    lines_release(&lines);
    input_seek(input, start);
    return range;
}

/* A stream that starts with fractions gets room for finer ones. */
static struct count_range range_of_stream(struct bytes head)
{
    struct count_range range = {0};
    struct text_preview preview;
    text_preview_start(&preview, head);
    for (struct bytes text; text_preview_next(&preview, &text);)
        widen_range(&range, text);
    if (range.decimals)
        range.decimals = MAX(range.decimals, STREAM_DECIMALS);
    range.total *= ROOM_FOR_STREAM;
    return range;
}

static void limit_decimals(struct count_range *range)
{
    unsigned room = 0;
    double total = MAX(range->total, 1);
    for (; room < MOST_DECIMALS && total * 10 <= LARGEST_SCALED_TOTAL; room++)
        total *= 10;
    range->decimals = MIN(range->decimals, room);
}

/* False for a stack that is too deep. */
static bool add_stack(struct text_reader *reader, struct bytes stack, uint32_t *node)
{
    struct catalog *catalog = reader->base.session->catalog;
    for (size_t depth = 0; stack.length;) {
        struct bytes names = words_take_until(&stack, ';');
        struct frame frame = {
            .form = FRAME_NAME,
            .mode = bytes_end_with(names, "_[k]") ? MODE_KERNEL : MODE_UNKNOWN,
        };
        do {
            if (depth++ == LIMIT_STACK_DEPTH)
                return false;
            uint32_t name = text_reader_name(reader, line_name_take_outer(&names, false));
            struct symbol symbol = {.start = ABSENT, .name = name, .outer = frame.symbol};
            frame.symbol = name ? catalog_intern_symbol(catalog, symbol) : 0;
        } while (names.length);
        *node = batch_add_node(reader->batch, *node, batch_add_frame(reader->batch, &frame));
    }
    return true;
}

static uint32_t event_of(struct folded_reader *folded)
{
    if (!folded->event) {
        struct event event = {
            .name = catalog_intern_text(folded->base.base.session->catalog, "samples"),
            .flags = EVENT_NAME_GUESSED | (folded->range.has_negative ? EVENT_SIGNED : 0U),
            .decimals = folded->range.decimals,
        };
        folded->event = text_reader_add_event(&folded->base, event);
    }
    return folded->event;
}

static void warn_of_rounding(struct folded_reader *folded, const struct line *line)
{
    bool is_stream = folded->base.lines.input->size == ABSENT;
    folded->has_rounded = true;
    session_warn(folded->base.base.session,
                 "%s: from line %" PRIu64 " on, counts are rounded to %u decimals%s",
                 folded->base.base.name, line->number, folded->range.decimals,
                 is_stream ? "; to keep more, save the text as a plain file and read that" : "");
}

static void take_stack(struct folded_reader *folded, const struct line *line,
                       struct folded_line parsed)
{
    struct text_reader *reader = &folded->base;
    struct folded_count count;
    struct bytes shorter = parsed.stack;
    if (folded->layout.is_differential && folded_count_parse(words_take_last(&shorter), &count))
        parsed.stack = shorter;
    if (parsed.count.exponent + (int)folded->range.decimals < 0 && !folded->has_rounded)
        warn_of_rounding(folded, line);
    uint64_t magnitude = folded_count_scale(parsed.count, folded->range.decimals);
    struct sample sample = BLANK_SAMPLE;
    sample.event = event_of(folded);
    sample.weight = parsed.count.is_negative ? -magnitude : magnitude;
    /* A difference is no number of samples, so each of its lines counts once. */
    sample.count = folded->range.has_negative ? 1 : MAX(folded_count_scale(parsed.count, 0), 1);
    if (magnitude > INT64_MAX || !add_stack(reader, parsed.stack, &sample.stack))
        text_reader_reject(reader, line, LOSS_IMPLAUSIBLE);
    else if (magnitude)
        text_reader_add_sample(reader, &sample, line);
    if (!line->is_terminated)
        session_note(reader->base.session,
                     "%s: the last line has no newline; if it was cut, its count is too low",
                     reader->base.name);
}

static tbt_status refuse_count(struct text_reader *reader, const struct line *line,
                               struct bytes number, const char *cause)
{
    return session_fail(reader->base.session, TBT_UNUSABLE,
                        "%s: line %" PRIu64 ": the count %.*s %s", reader->base.name, line->number,
                        (int)MIN(number.length, 40), (const char *)number.data, cause);
}

static tbt_status folded_take_line(struct text_reader *reader, const struct line *line)
{
    struct folded_reader *folded = (struct folded_reader *)reader;
    struct folded_line parsed = folded_parse_line(line->text);
    if (line->is_unreadable)
        parsed.kind = KIND_BROKEN;
    else if (parsed.kind == KIND_STACK && line->number <= folded->layout.last_title)
        parsed.kind = KIND_PROSE;

    if (parsed.kind == KIND_UNCLEAR)
        return refuse_count(reader, line, parsed.number,
                            "is not a plain number; remove separators of thousands, and write "
                            "fractions with a point");
    if (parsed.kind == KIND_STACK && parsed.count.is_negative && !folded->range.has_negative &&
        reader->lines.input->size == ABSENT)
        return refuse_count(reader, line, parsed.number,
                            "is negative, unlike those at the start of the stream; save the text "
                            "as a plain file and read that");
    if (parsed.kind == KIND_STACK)
        take_stack(folded, line, parsed);
    else if (parsed.kind == KIND_PROSE && line->is_terminated)
        text_reader_skip_remark(reader, line);
    else if (parsed.kind != KIND_NOTHING)
        text_reader_reject(reader, line, line->is_terminated ? LOSS_CORRUPT : LOSS_TRUNCATED);
    return TBT_OK;
}

tbt_status folded_open(struct input *input, tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct folded_reader),
        .next = text_reader_next,
        .release = text_reader_release,
    };
    static const struct text_syntax syntax = {
        .format = "folded",
        .expected = "a stack with a count",
        .take_line = folded_take_line,
    };
    struct folded_reader *folded = reader_new(input->session, &ops, reader);
    if (!folded)
        return session_out_of_memory(input->session);
    struct bytes head = text_reader_start(&folded->base, input, &syntax);
    folded->layout = folded_survey(head);
    folded->range = input->size == ABSENT ? range_of_stream(head) : range_of_file(input);
    limit_decimals(&folded->range);
    if (folded->layout.is_differential)
        session_warn(input->session,
                     "%s: its lines have two counts, as from difffolded.pl; the second is read",
                     input->name);
    return TBT_OK;
}
