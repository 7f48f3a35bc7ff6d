/* The spellings of GCC, LLVM, Rust, the JVM and perf, and addresses within names. */
#include "libtrace/reports/changes/steady_names.h"

#include "libtrace/base/words.h"

enum {
    FEWEST_ADDRESS_DIGITS = 8
};

struct numbered_ending {
    const char *marker;
    const char *digits;
    size_t fewest;
};

static const struct numbered_ending offset_ending = {"+0x", HEX_DIGITS, 1};

/* Compilers put these behind their copies of a function, several in a row. The last two are Rust's
 * hash, which an E follows in a name that is still mangled. */
static const struct numbered_ending made_up_endings[] = {
    {".constprop.", DIGITS, 1}, {".isra.", DIGITS, 1},   {".part.", DIGITS, 1},
    {".lto_priv.", DIGITS, 1},  {".__uniq.", DIGITS, 1}, {".specialized.", DIGITS, 1},
    {".llvm.", HEX_DIGITS, 1},  {"::h", HEX_DIGITS, 16}, {"17h", HEX_DIGITS, 17},
};

/* Classes that the JVM makes while it runs. Serial numbers and an address follow these words. */
static const char *const made_up_classes[] = {"$$Lambda", "LambdaForm$MH", "LambdaForm$DMH",
                                              "LambdaForm$BMH"};

/* `perf inject --jit` makes a library of each function. */
static const struct {
    const char *start;
    const char *end;
    const char *steady;
} jit_modules[] = {{"perf-", ".map", "perf-PID.map"}, {"jitted-", ".so", "jitted-PID.so"}};

static bool starts_with_one_of(struct bytes text, const char *characters)
{
    return text.length && words_consist_of(bytes_of(text.data, 1), characters);
}

static bool cut_ending(struct bytes *name, const struct numbered_ending *ending)
{
    size_t length = name->length;
    while (length && starts_with_one_of(bytes_after(*name, length - 1), ending->digits))
        length--;
    if (name->length - length < ending->fewest || length <= strlen(ending->marker) ||
        !bytes_end_with(bytes_head(*name, length), ending->marker))
        return false;
    name->length = length - strlen(ending->marker);
    return true;
}

static bool cut_made_up_ending(struct bytes *name)
{
    for (size_t i = 0; i < COUNT_OF(made_up_endings); i++) {
        if (cut_ending(name, &made_up_endings[i]))
            return true;
    }
    return false;
}

struct bytes steady_jit_name(struct bytes base_name)
{
    for (size_t i = 0; i < COUNT_OF(jit_modules); i++) {
        if (!bytes_start_with(base_name, jit_modules[i].start) ||
            !bytes_end_with(base_name, jit_modules[i].end))
            continue;
        struct bytes numbers = bytes_after(base_name, strlen(jit_modules[i].start));
        numbers.length -= strlen(jit_modules[i].end);
        if (words_consist_of(numbers, DIGITS "-"))
            return bytes_of_text(jit_modules[i].steady);
    }
    return bytes_of_text("");
}

void steady_put_module(struct buffer *out, struct bytes base_name)
{
    struct bytes jit = steady_jit_name(base_name);
    bool is_bare = !bytes_start_with(base_name, "[");
    buffer_put_text(out, is_bare ? "[" : "");
    buffer_put(out, jit.length ? jit : base_name.length ? base_name : bytes_of_text("unknown"));
    buffer_put_text(out, is_bare ? "]" : "");
}

/* The marks between the numbers vary with the JDK. No method starts with a digit. */
static struct bytes after_numbers(struct bytes text)
{
    while (text.length > 1 && starts_with_one_of(text, "$/+._") && byte_is_digit(text.data[1])) {
        text = bytes_after(text, 1);
        while (starts_with_one_of(text, HEX_DIGITS "x"))
            text = bytes_after(text, 1);
    }
    return text;
}

/* As in Python's <built-in method randn of type object at 0x7f3a5c01e8>, or Ruby's objects. */
static void put_without_addresses(struct buffer *out, struct bytes text)
{
    while (text.length) {
        struct bytes rest = text;
        if (bytes_start_with(text, "0x")) {
            for (rest = bytes_after(text, 2); starts_with_one_of(rest, HEX_DIGITS);)
                rest = bytes_after(rest, 1);
        }
        bool is_address = text.length - rest.length >= 2 + FEWEST_ADDRESS_DIGITS;
        buffer_put(out, is_address ? bytes_of_text("[address]") : bytes_of(text.data, 1));
        text = is_address ? rest : bytes_after(text, 1);
    }
}

void steady_put_function(struct buffer *out, struct bytes name)
{
    /* Formats without modules give unnamed code as MODULE+0xOFFSET, or as [MODULE]. */
    bool is_bracketed = bytes_start_with(name, "[") && bytes_end_with(name, "]");
    if (is_bracketed && steady_jit_name(bytes_of(name.data + 1, name.length - 2)).length) {
        steady_put_module(out, bytes_of(name.data + 1, name.length - 2));
        return;
    }
    if (cut_ending(&name, &offset_ending)) {
        steady_put_module(out, name);
        return;
    }
    while (cut_made_up_ending(&name))
        continue;
    for (size_t i = 0; i < COUNT_OF(made_up_classes); i++) {
        struct bytes rest;
        if (!words_split_last(&name, made_up_classes[i], &rest))
            continue;
        buffer_put(out, name);
        buffer_put_text(out, made_up_classes[i]);
        name = after_numbers(rest);
    }
    put_without_addresses(out, name);
}
