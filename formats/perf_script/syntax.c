/* Parsing single lines of `perf script` text, and recognising such text. */
#include "formats/perf_script/syntax.h"

#include "formats/perf_script/extras.h"
#include "libtrace/base/words.h"
#include "libtrace/io/lines.h"

enum {
    MOST_WORDS = 48,
    /* perf pads its columns, which tells numbers apart where nothing else does. */
    PERIOD_WIDTH = 10,
    ADDRESS_WIDTH = 17,
    TIME_DIGITS = 9,
    USUAL_TIME_DIGITS = 6,
    MILLISECOND_DIGITS = 3,
};

struct word {
    struct bytes text;
    size_t start;
    size_t width; /* with the blanks before it */
};

/* An empty word follows the last. */
struct split_line {
    struct bytes all;
    struct word words[MOST_WORDS + 1];
    size_t count;
};

static void split(struct bytes text, struct split_line *line)
{
    line->all = text;
    line->count = 0;
    size_t end = 0;
    for (text = words_trim_start(text); text.length && line->count < MOST_WORDS;) {
        size_t start = line->all.length - text.length;
        struct bytes word = words_take_first(&text);
        line->words[line->count++] = (struct word){word, start, start + word.length - end};
        end = start + word.length;
    }
    line->words[line->count] = (struct word){.start = line->all.length};
}

static bool parse_time(struct bytes word, size_t fewest_digits, uint64_t *time)
{
    struct bytes fraction;
    uint64_t seconds;
    uint64_t part;
    if (!bytes_end_with(word, ":"))
        return false;
    word.length--;
    if (!(words_split_last(&word, ".", &fraction) || words_split_last(&word, ",", &fraction)) ||
        fraction.length < fewest_digits || fraction.length > TIME_DIGITS ||
        !word_as_decimal(word, &seconds) || !word_as_decimal(fraction, &part))
        return false;
    for (size_t digits = fraction.length; digits < TIME_DIGITS; digits++)
        part *= 10;
    if (__builtin_mul_overflow(seconds, 1000000000, &seconds) || seconds >= ABSENT - part)
        return false;
    *time = seconds + part;
    return true;
}

static bool parse_id(struct bytes word, uint32_t *id)
{
    uint64_t value = ABSENT_ID;
    if (!words_equal(word, "-1") && !words_equal(word, "-01") &&
        (!word_as_decimal(word, &value) || value > UINT32_MAX))
        return false;
    *id = (uint32_t)value;
    return true;
}

/* A number alone is the tid, as in perf's default fields. */
static bool parse_ids(struct bytes word, struct script_heading *heading)
{
    uint32_t pid = ABSENT_ID;
    struct bytes tid = word;
    if ((words_split_last(&word, "/", &tid) && !parse_id(word, &pid)) ||
        !parse_id(tid, &heading->tid))
        return false;
    heading->pid = pid;
    heading->has_ids = true;
    return true;
}

static bool parse_cpu(struct bytes word, uint32_t *cpu)
{
    return bytes_start_with(word, "[") && bytes_end_with(word, "]") &&
           parse_id(bytes_of(word.data + 1, word.length - 2), cpu);
}

static bool is_ids_or_cpu(struct bytes word)
{
    struct script_heading ignored;
    return parse_ids(word, &ignored) || parse_cpu(word, &ignored.cpu);
}

static bool is_padded_address(const struct word *word)
{
    uint64_t address;
    return word->width >= ADDRESS_WIDTH && word_as_hex(word->text, &address);
}

static bool is_event(const struct word *word)
{
    return word->text.length > 1 && bytes_end_with(word->text, ":");
}

/* Reads backwards from the word before `end`, since a thread's name may hold anything. */
static void parse_thread(const struct split_line *line, size_t end, struct script_heading *heading)
{
    const struct word *words = line->words;
    /* The fields tod and misc. */
    if (end >= 3 && words_contain(words[end - 1].text, ":") &&
        words_consist_of(words[end - 1].text, "0123456789:.") &&
        words_consist_of(words[end - 2].text, "0123456789-"))
        end -= 2;
    if (end >= 2 && words_consist_of(words[end - 1].text, "KUHGgMESp") &&
        is_ids_or_cpu(words[end - 2].text))
        end--;
    if (end && parse_cpu(words[end - 1].text, &heading->cpu))
        end--;
    if (end && parse_ids(words[end - 1].text, heading))
        end--;
    heading->thread = words_trim(bytes_head(line->all, words[end].start));
}

/* The field addr and a tracepoint's text come before the sample's own address. The target of a
 * branch comes after it, behind an arrow. */
static void parse_tail(const struct split_line *line, size_t first, struct script_heading *heading)
{
    const struct word *words = line->words;
    struct bytes all = line->all;
    size_t start = line->count;
    for (size_t i = first; i < line->count; i++) {
        if (start < i && words_equal(words[i].text, "=>") && is_padded_address(&words[i + 1])) {
            all = words_trim_end(bytes_head(all, words[i].start));
            break;
        }
        if (is_padded_address(&words[i]))
            start = i;
    }
    uint64_t address;
    bool is_padded = start < line->count;
    if (!is_padded && !word_as_hex(words[first].text, &address))
        return;
    struct bytes frame =
        script_strip_extras(bytes_after(all, words[is_padded ? start : first].start));
    if (is_padded || bytes_end_with(frame, ")"))
        heading->frame = frame;
}

static void parse_after_time(const struct split_line *line, size_t next,
                             struct script_heading *heading)
{
    const struct word *words = line->words;
    if (bytes_start_with(words[next].text, "PERF_RECORD_")) {
        heading->record = bytes_after(line->all, words[next].start);
        return;
    }
    uint64_t period;
    if (word_as_decimal(words[next].text, &period) &&
        (is_event(&words[next + 1]) || !is_padded_address(&words[next]))) {
        heading->period = period;
        next++;
    }
    if (is_event(&words[next])) {
        heading->event = bytes_head(words[next].text, words[next].text.length - 1);
        next++;
    }
    parse_tail(line, next, heading);
}

static void parse_without_time(const struct split_line *line, struct script_heading *heading)
{
    const struct word *words = line->words;
    size_t end = 0;
    while (end < line->count && !is_event(&words[end]) && !is_padded_address(&words[end]))
        end++;
    bool has_event = is_event(&words[end]);
    if (has_event)
        heading->event = bytes_head(words[end].text, words[end].text.length - 1);
    parse_tail(line, end + has_event, heading);
    uint64_t period;
    if (end && words[end - 1].width >= PERIOD_WIDTH &&
        word_as_decimal(words[end - 1].text, &period)) {
        heading->period = period;
        end--;
    }
    parse_thread(line, end, heading);
}

/* A time with fewer digits than perf prints is told from other numbers by its neighbours. */
static size_t fewest_time_digits(const struct split_line *line, size_t place)
{
    const struct word *words = line->words;
    if (place == 0 || !is_ids_or_cpu(words[place - 1].text))
        return USUAL_TIME_DIGITS;
    size_t next = place + 1 + words_consist_of(words[place + 1].text, "0123456789");
    return is_event(&words[next]) ? 1 : MILLISECOND_DIGITS;
}

struct script_heading script_parse_heading(struct bytes text)
{
    struct script_heading heading = {
        .pid = ABSENT_ID, .tid = ABSENT_ID, .cpu = ABSENT_ID, .time = ABSENT, .period = ABSENT};
    struct split_line line;
    split(text, &line);
    for (size_t i = 0; i < line.count; i++) {
        if (is_event(&line.words[i]) &&
            parse_time(line.words[i].text, fewest_time_digits(&line, i), &heading.time)) {
            parse_thread(&line, i, &heading);
            parse_after_time(&line, i + 1, &heading);
            return heading;
        }
    }
    parse_without_time(&line, &heading);
    return heading;
}

bool script_heading_is_clear(const struct script_heading *heading)
{
    return heading->time != ABSENT ||
           (heading->event.length && (heading->has_ids || heading->period != ABSENT));
}

struct bytes script_strip_offset(struct bytes function)
{
    struct bytes name = function;
    struct bytes digits;
    uint64_t offset;
    return words_split_last(&name, "+0x", &digits) && word_as_hex(digits, &offset) ? name
                                                                                   : function;
}

/* Both the function's name and the module's path may have parentheses of their own. */
static bool take_module(struct bytes *text, struct bytes *module)
{
    if (!bytes_end_with(*text, ")"))
        return false;
    size_t start = text->length;
    size_t open = 0;
    do {
        start--;
        open += text->data[start] == ')';
        open -= text->data[start] == '(';
    } while (open && start);
    if (open || (start && !byte_is_blank(text->data[start - 1])))
        return false;
    *module = bytes_of(text->data + start + 1, text->length - start - 2);
    *text = words_trim_end(bytes_head(*text, start));
    return true;
}

bool script_parse_frame(struct bytes text, bool has_modules, struct script_frame *frame)
{
    struct bytes address = words_take_first(&text);
    *frame = (struct script_frame){.is_padded = address.length > 1 && address.data[0] == '0'};
    if (!word_as_hex(address, &frame->address))
        return false;
    if ((has_modules || bytes_end_with(text, "(" SCRIPT_INLINED ")")) &&
        take_module(&text, &frame->module))
        frame->module = script_strip_offset(frame->module);
    frame->function = script_strip_offset(text);
    if (!word_as_hex(bytes_after(text, frame->function.length + strlen("+0x")), &frame->distance))
        frame->distance = ABSENT;
    return true;
}

struct script_census {
    unsigned lines; /* neither blank, nor comments, nor optional fields */
    unsigned timed;
    unsigned headings;
    unsigned frames;
    unsigned chained; /* frames on lines of their own */
    unsigned with_modules;
    unsigned inlined; /* frames that name no module, whatever the fields */
    unsigned certain; /* lines with a padded address, a module's path, or a time and more */
};

/* A table of hexadecimal numbers has more of them, or leading zeros. */
static bool has_padded_address(struct bytes text)
{
    struct split_line line;
    split(text, &line);
    size_t count = 0;
    for (size_t i = 0; i < line.count; i++) {
        struct bytes word = line.words[i].text;
        count += is_padded_address(&line.words[i]) && word.length >= 3 && word.data[0] != '0';
    }
    return count == 1 || count == 2;
}

static void count_line(struct script_census *census, struct bytes text)
{
    struct script_heading heading = script_parse_heading(text);
    struct script_frame frame = {0};
    bool is_clear = text.data[0] != '\t' && script_heading_is_clear(&heading);
    bool is_timed = is_clear && heading.time != ABSENT;
    bool is_inlined = bytes_end_with(text, "(" SCRIPT_INLINED ")");
    bool is_tabbed = text.data[0] == '\t';
    struct script_source source;
    if (!is_clear && !heading.frame.length && script_parse_source(text, &source)) {
        census->inlined += is_inlined;
        return;
    }
    if (script_is_extras(text) || script_is_source_code(text))
        return;
    bool has_frame = script_parse_frame(heading.frame, true, &frame) ||
                     (!is_clear && script_parse_frame(text, true, &frame));
    bool has_path = bytes_start_with(frame.module, "/") || bytes_start_with(frame.module, "[");
    has_frame &= has_path || byte_is_blank(text.data[0]) || heading.frame.length;
    census->lines++;
    census->timed += is_timed;
    census->headings += is_clear;
    census->frames += has_frame;
    census->chained += has_frame && (is_tabbed || (has_path && !is_clear && census->headings));
    census->inlined += has_frame && is_inlined;
    census->with_modules += has_frame && frame.module.length && !is_inlined;
    census->certain += has_path || (is_timed && (heading.has_ids || heading.event.length)) ||
                       has_padded_address(text);
}

struct script_layout script_survey(struct bytes head)
{
    struct script_layout layout = {0};
    struct script_census census = {0};
    bool has_rule = false;
    bool has_version = false;
    struct text_preview preview;
    text_preview_start(&preview, head);
    for (struct bytes text; text_preview_next(&preview, &text);) {
        bool is_above = census.lines == 0;
        has_rule |= is_above && words_equal(text, SCRIPT_HEADER_RULE);
        has_version |= has_rule && is_above && bytes_start_with(text, "# perf version :");
        if (text.length && text.data[0] != '#')
            count_line(&census, text);
    }
    layout.has_times = census.timed > 0;
    layout.has_headings = census.headings > 0;
    layout.has_chains = census.chained > 0;
    layout.has_modules = (census.with_modules || !census.frames) &&
                         census.with_modules * 2 + census.inlined >= census.frames;

    /* A heading without frames, or a frame's source line, may count for nothing. */
    bool is_mostly_samples = census.certain * 3 >= census.lines;
    bool has_samples = census.certain && is_mostly_samples && census.timed;
    if (has_version || has_samples ||
        (has_rule && census.headings && census.headings + census.frames + 1 >= census.lines))
        layout.bid = BID_LIKELY;
    else if (census.certain >= 2 && is_mostly_samples && census.frames * 3 >= census.lines)
        layout.bid = census.with_modules || census.headings ? BID_LIKELY : BID_REMAINS;
    else if (census.timed >= 16 && census.certain >= 16 && census.certain * 16 >= census.lines)
        layout.bid = BID_REMAINS;
    return layout;
}
