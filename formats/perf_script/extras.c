/* Telling the optional fields of `perf script` from the frames that they follow. */
#include "formats/perf_script/extras.h"

#include "libtrace/base/words.h"

/* "from/to/P/-/-/0", from the fields brstack, brstacksym and brstackoff. */
static bool is_branch(struct bytes word)
{
    return words_contain(word, "/-/-/") || words_contain(word, "/X/-/") ||
           words_contain(word, "/-/A/") || words_contain(word, "/X/A/");
}

static bool is_page_size(struct bytes word)
{
    return words_equal(word, "N/A") ||
           (word.length > 1 && words_consist_of(bytes_after(word, word.length - 1), "KMG") &&
            words_consist_of(bytes_head(word, word.length - 1), "0123456789"));
}

/* Old releases print registers without the word ABI before them: "AX:0x1f". */
static bool is_register(struct bytes word)
{
    struct bytes name = words_take_until(&word, ':');
    return words_equal(name, "ABI") ? words_consist_of(word, "012")
                                    : name.length <= 5 && bytes_start_with(word, "0x");
}

static bool starts_extras(struct bytes word)
{
    if (words_contain(word, ":") && (words_equal(word, "ilen:") || words_equal(word, "insn:") ||
                                     words_equal(word, "IPC:") || is_register(word)))
        return true;
    return is_page_size(word) || is_branch(word);
}

struct bytes script_strip_extras(struct bytes text)
{
    /* Most frames end in their module. Of the other fields, only an instruction can end like it. */
    if (bytes_end_with(text, ")") && !memchr(text.data, '\t', text.length) &&
        !memchr(text.data, '%', text.length))
        return text;
    struct bytes rest = text;
    words_take_first(&rest);
    bool is_in_module = false;
    while (rest.length) {
        struct bytes before = words_trim_end(bytes_head(text, text.length - rest.length));
        struct bytes word = words_take_first(&rest);
        is_in_module |= bytes_start_with(word, "(/") || bytes_start_with(word, "([");
        if (!is_in_module &&
            (starts_extras(word) || bytes_start_with(bytes_after(text, before.length), "\t\t")))
            return before;
        /* A path may go on after a parenthesis, as in "(/opt/a (old) copy/b (deleted))". */
        if (is_in_module && bytes_end_with(word, ")") &&
            (word.data[0] != '(' || !words_contain(rest, ")") || words_contain(word, "/") ||
             word.data[1] == '['))
            return words_trim_end(bytes_head(text, text.length - rest.length));
    }
    return text;
}

bool script_is_extras(struct bytes text)
{
    if (!bytes_start_with(text, " "))
        return false;
    /* One blank comes before these fields, and more before the name of a thread. */
    bool is_near = !bytes_start_with(text, "  ");
    if (!is_near && bytes_end_with(text, ")"))
        return false;
    struct bytes word = words_take_first(&text);
    if (is_near)
        return starts_extras(word) || (words_contain(text, "/-/-/") && !words_contain(text, ": "));
    return words_contain(word, ":0x") && is_register(word);
}

bool script_is_source_code(struct bytes text)
{
    return bytes_start_with(text, "|") &&
           words_consist_of(bytes_after(words_take_first(&text), 1), "0123456789");
}

bool script_parse_source(struct bytes text, struct script_source *source)
{
    if (text.length <= 2 || !bytes_start_with(text, "  ") || text.data[2] == ' ')
        return false;
    *source = (struct script_source){.is_inlined = bytes_end_with(text, " (inlined)")};
    text = script_strip_extras(bytes_after(text, 2));
    struct bytes after;
    uint64_t line;
    if (!words_split_last(&text, ":", &after))
        return words_contain(text, "[") && words_contain(text, "]");
    if (word_as_decimal(words_take_first(&after), &line) && line <= UINT32_MAX &&
        !words_equal(text, "??")) {
        source->file = text;
        source->line = (uint32_t)line;
    }
    return true;
}
