/* Parsing single lines of folded stacks, and recognising such text. */
#include "formats/folded/syntax.h"

#include "formats/folded/folded.h"
#include "libtrace/base/words.h"
#include "libtrace/io/lines.h"

/* How many of the first lines are what. */
struct line_census {
    unsigned preamble; /* other lines before the first stack */
    unsigned others;   /* and after it */
    unsigned stacks;
    unsigned nested;      /* stacks of several frames */
    unsigned worded;      /* single frames that could as well be prose */
    unsigned numeric;     /* "stacks" that are a mere number */
    unsigned two_numbers; /* stacks that end in a number of their own */
    bool last_has_one_number;
};

static bool is_code(struct bytes stack)
{
    static const char *const marks_of_code[] = {";", "(", "::", "<", "[", "_", "operator "};
    for (size_t i = 0; i < COUNT_OF(marks_of_code); i++) {
        if (words_contain(stack, marks_of_code[i]))
            return true;
    }
    return bytes_start_with(stack, "#");
}

bool folded_is_prose(struct bytes stack)
{
    return !is_code(stack) && (words_contain(stack, " ") || bytes_end_with(stack, ":"));
}

/* "Profile of run" and "Total:" are titles. "Web Content" and "unknown code" are names. */
static bool is_title(struct bytes stack)
{
    if (!folded_is_prose(stack))
        return false;
    if (bytes_end_with(stack, ":") || words_contain(stack, ": "))
        return true;
    if (stack.data[0] < 'A' || stack.data[0] > 'Z')
        return false;
    for (words_take_first(&stack); stack.length;) {
        if (words_consist_of(words_take_first(&stack), "abcdefghijklmnopqrstuvwxyz,"))
            return true;
    }
    return false;
}

bool folded_ends_in_count(struct bytes stack)
{
    struct folded_count count;
    return folded_count_parse(words_take_last(&stack), &count) && stack.length;
}

/* Names start with '#' too, such as Ruby's "#<Class:Row>#parse" and JavaScript's "#parse". */
static bool is_comment(const struct folded_line *line, bool has_semicolon)
{
    struct bytes name = line->stack;
    if (!bytes_start_with(name.length ? name : line->number, "#"))
        return false;
    if (name.length < 2 || byte_is_blank(name.data[1]))
        return true;
    if (has_semicolon)
        return false;
    if (folded_ends_in_count(name))
        words_take_last(&name);
    bool is_words = words_contain(name, " ") && !words_contain(name, "(") && name.data[1] != '<';
    return line->kind != KIND_STACK || is_words || bytes_end_with(name, ":") || name.data[1] == '#';
}

struct folded_line folded_parse_line(struct bytes text)
{
    struct folded_line line = {.stack = words_trim(text)};
    bool has_semicolon = words_contain(text, ";");
    if (line.stack.length == 0)
        return line;
    line.number = words_take_last(&line.stack);
    bool has_count = (line.stack.length || byte_is_blank(text.data[0])) &&
                     folded_count_parse(line.number, &line.count);
    bool is_plain = line.count.exponent == 0 && !line.count.is_negative;
    if (!has_semicolon && words_count_controls(text))
        line.kind = KIND_BROKEN;
    else if (has_count)
        line.kind = is_plain || !is_title(line.stack) ? KIND_STACK : KIND_PROSE;
    else if (has_semicolon && words_consist_of(line.number, "0123456789.,-+e") &&
             byte_is_digit(line.number.data[line.number.length - 1]) &&
             !words_consist_of(line.number, "0123456789"))
        line.kind = KIND_UNCLEAR;
    else
        line.kind = has_semicolon ? KIND_BROKEN : KIND_PROSE;
    if (is_comment(&line, has_semicolon))
        line.kind = KIND_NOTHING;
    return line;
}

static struct line_census take_census(struct bytes head)
{
    struct line_census census = {0};
    struct text_preview preview;
    text_preview_start(&preview, head);
    for (struct bytes text; text_preview_next(&preview, &text);) {
        struct folded_line line = folded_parse_line(text);
        if (line.kind == KIND_NOTHING || (line.kind == KIND_STACK && line.stack.length == 0))
            continue;
        if ((line.kind != KIND_STACK && line.kind != KIND_UNCLEAR) || is_title(line.stack)) {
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
        census.worded += folded_is_prose(line.stack);
        census.two_numbers += folded_ends_in_count(line.stack);
        census.last_has_one_number = !folded_ends_in_count(line.stack) && preview.rest.length == 0;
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
        struct folded_line line = folded_parse_line(text);
        if (line.kind != KIND_STACK)
            continue;
        if (first_number) {
            bool is_set_off = !is_code(first) && number > first_number + 1 && preview.rest.length &&
                              !byte_is_blank(preview.rest.data[0]) && preview.rest.data[0] != '\n';
            if (bytes_equal(first, words_take_until(&text, ';')) ||
                !(is_set_off || is_title(first)))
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
    bool is_all_stacks = census.others + census.preamble == 0 && !census.two_numbers &&
                         census.worded * 2 <= census.stacks;
    bool is_damaged = census.nested >= 16 && census.nested >= census.others + census.preamble;
    return is_all_stacks || is_damaged || tbt_format_of_path(name) == &folded_format ? BID_REMAINS
                                                                                     : BID_NONE;
}

struct folded_layout folded_survey(struct bytes head)
{
    struct line_census census = take_census(head);
    /* The head may end between the two counts of a line. */
    bool is_cut = census.last_has_one_number && census.stacks > 2 && !bytes_end_with(head, "\n");
    return (struct folded_layout){
        .is_differential = census.stacks && census.two_numbers + is_cut == census.stacks,
        .last_title = census.nested ? find_last_title(head) : 0,
    };
}
