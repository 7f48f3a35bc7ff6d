/* Recognises and reads folded stacks. A line becomes one row of a histogram. */
#include <inttypes.h>

#include "formats/folded/folded.h"
#include "libtrace/base/words.h"
#include "libtrace/pipeline/text_reader.h"

enum line_kind {
    KIND_NOTHING, /* blank, or a comment */
    KIND_STACK,
    KIND_INEXACT, /* a stack whose number has a point, a comma or a sign */
    KIND_PROSE,
    KIND_BROKEN,
};

struct folded_line {
    enum line_kind kind;
    struct bytes stack;
    struct bytes number;
    uint64_t count;
};

/* How many of the first lines are what. */
struct line_census {
    unsigned preamble; /* other lines before the first stack */
    unsigned others;   /* and after it */
    unsigned stacks;
    unsigned nested;      /* stacks of several frames */
    unsigned numeric;     /* "stacks" that are a mere number */
    unsigned two_numbers; /* stacks that end in a number of their own */
};

struct folded_reader {
    struct text_reader base;
    uint32_t event;
    bool is_differential;
    uint64_t last_title; /* a line's number */
};

bool folded_is_prose(struct bytes stack)
{
    static const char *const marks_of_code[] = {";", "(", "::", "<", "[", "_"};
    for (size_t i = 0; i < COUNT_OF(marks_of_code); i++) {
        if (words_contain(stack, marks_of_code[i]))
            return false;
    }
    return words_contain(stack, " ") || bytes_end_with(stack, ":");
}

/* "12.0" is whole. In "12.000" the point may as well part thousands. */
static bool read_count(struct bytes number, uint64_t *count)
{
    struct bytes fraction;
    if ((words_split_last(&number, ".", &fraction) || words_split_last(&number, ",", &fraction)) &&
        (!words_consist_of(fraction, "0") || fraction.length == 3))
        return false;
    return word_as_decimal(number, count);
}

static struct folded_line parse_line(struct bytes text)
{
    struct folded_line line = {.stack = words_trim(text)};
    bool has_semicolon = words_contain(text, ";");
    if (line.stack.length == 0 || bytes_start_with(line.stack, "# ") ||
        (bytes_start_with(line.stack, "#") && !has_semicolon))
        return line;
    line.number = words_take_last(&line.stack);
    if (!has_semicolon && words_count_controls(text))
        line.kind = KIND_BROKEN;
    else if (line.stack.length && read_count(line.number, &line.count))
        line.kind = KIND_STACK;
    else if (has_semicolon && words_consist_of(line.number, "0123456789.,-+e") &&
             byte_is_digit(line.number.data[line.number.length - 1]) &&
             !words_consist_of(line.number, "0123456789"))
        line.kind = KIND_INEXACT;
    else
        line.kind = has_semicolon ? KIND_BROKEN : KIND_PROSE;
    return line;
}

static struct line_census take_census(struct bytes head)
{
    struct line_census census = {0};
    struct text_preview preview;
    text_preview_start(&preview, head);
    for (struct bytes text; text_preview_next(&preview, &text);) {
        struct folded_line line = parse_line(text);
        if (line.kind == KIND_NOTHING)
            continue;
        if ((line.kind != KIND_STACK && line.kind != KIND_INEXACT) || folded_is_prose(line.stack)) {
            if (census.stacks == 0)
                census.preamble++;
            else
                census.others += preview.rest.length || !census.nested; /* else it may be cut */
            continue;
        }
        /* In prose and source code, a space follows a semicolon. */
        census.stacks++;
        census.nested += words_contain(line.stack, ";") && !words_contain(line.stack, "; ");
        census.numeric += words_consist_of(line.stack, "0123456789.,;:-+ \t");
        census.two_numbers +=
            word_as_decimal(words_take_last(&line.stack), &line.count) && line.stack.length;
    }
    return census;
}

/* A title may end in a number too. It is told by its words, or by a gap that no stack has after it.
 * A thread with spaces in its name has more stacks, which follow its first. */
static uint64_t find_last_title(struct bytes head)
{
    uint64_t last_title = 0;
    uint64_t first_number = 0;
    struct bytes first = {0};
    struct text_preview preview;
    text_preview_start(&preview, head);
    struct bytes text;
    for (uint64_t number = 1; text_preview_next(&preview, &text); number++) {
        struct folded_line line = parse_line(text);
        if (line.kind != KIND_STACK)
            continue;
        if (first_number) {
            bool is_set_off = number > first_number + 1 && preview.rest.length &&
                              !byte_is_blank(preview.rest.data[0]) && preview.rest.data[0] != '\n';
            if (bytes_equal(first, words_take_until(&text, ';')) ||
                !(is_set_off || folded_is_prose(first)))
                break;
            last_title = first_number;
        }
        if (words_contain(line.stack, ";"))
            break;
        first = line.stack;
        first_number = number;
    }
    return last_title;
}

enum bid folded_bid(struct bytes head, const char *name)
{
    struct line_census census = take_census(head);
    if (census.stacks == 0 || census.numeric * 2 > census.stacks)
        return BID_NONE;
    bool is_mostly_stacks =
        census.others * 4 <= census.stacks && census.preamble <= census.stacks + 2;
    if (is_mostly_stacks && census.nested * 4 >= census.stacks)
        return BID_LIKELY;
    bool is_all_stacks = census.others + census.preamble == 0 && !census.two_numbers;
    bool is_damaged = census.nested >= 16 && census.nested >= census.others + census.preamble;
    return is_all_stacks || is_damaged || tbt_format_of_path(name) == &folded_format ? BID_REMAINS
                                                                                     : BID_NONE;
}

/* 0 for a stack that is too deep. */
static uint32_t add_stack(struct text_reader *reader, struct bytes stack)
{
    struct catalog *catalog = reader->base.session->catalog;
    uint32_t node = 0;
    for (size_t depth = 0; stack.length; depth++) {
        if (depth == LIMIT_STACK_DEPTH)
            return 0;
        struct bytes text = words_take_until(&stack, ';');
        struct symbol symbol = {.start = ABSENT, .name = text_reader_name(reader, text)};
        struct frame frame = {
            .symbol = symbol.name ? catalog_intern_symbol(catalog, symbol) : 0,
            .form = FRAME_NAME,
            .mode = bytes_end_with(text, "_[k]") ? MODE_KERNEL : MODE_UNKNOWN,
        };
        node = batch_add_node(reader->batch, node, batch_add_frame(reader->batch, &frame));
    }
    return node;
}

static void take_stack(struct folded_reader *folded, const struct line *line,
                       struct folded_line parsed)
{
    struct text_reader *reader = &folded->base;
    tbt_session *session = reader->base.session;
    if (folded->is_differential)
        words_take_last(&parsed.stack);
    if (!folded->event) {
        struct event event = {.name = catalog_intern_text(session->catalog, "samples"),
                              .flags = EVENT_NAME_GUESSED};
        folded->event = text_reader_add_event(reader, event);
    }
    struct sample sample = BLANK_SAMPLE;
    sample.event = folded->event;
    sample.count = sample.weight = parsed.count;
    sample.stack = add_stack(reader, parsed.stack);
    if (!sample.stack)
        text_reader_reject(reader, line, LOSS_IMPLAUSIBLE);
    else if (sample.count)
        text_reader_add_sample(reader, &sample, line);
    if (!line->is_terminated)
        session_note(session,
                     "%s: the last line has no newline; if it was cut, its count is too low",
                     reader->base.name);
}

static tbt_status folded_take_line(struct text_reader *reader, const struct line *line)
{
    struct folded_reader *folded = (struct folded_reader *)reader;
    struct folded_line parsed = parse_line(line->text);
    if (line->is_unreadable)
        parsed.kind = KIND_BROKEN;
    else if (parsed.kind == KIND_STACK && line->number <= folded->last_title)
        parsed.kind = KIND_PROSE;

    if (parsed.kind == KIND_INEXACT)
        return session_fail(reader->base.session, TBT_UNUSABLE,
                            "%s: line %" PRIu64 ": the count %.*s is not a plain whole number; "
                            "remove separators, or scale the counts to a smaller unit",
                            reader->base.name, line->number, (int)MIN(parsed.number.length, 40),
                            (const char *)parsed.number.data);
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
    struct line_census census = take_census(head);
    folded->last_title = census.nested ? find_last_title(head) : 0;
    folded->is_differential = census.nested >= 3 && census.two_numbers == census.stacks;
    if (folded->is_differential)
        session_warn(input->session,
                     "%s: its lines have two counts, as from difffolded.pl; the second is read",
                     input->name);
    return TBT_OK;
}
