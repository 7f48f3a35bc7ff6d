/* The spellings of GCC, LLVM, Rust, the JVM and perf, and addresses within names. */
#include "libtrace/reports/changes/steady_names.h"

#include "libtrace/base/words.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"

enum {
    FEWEST_ADDRESS_DIGITS = 8,
    RUST_HASH_DIGITS = 16,
};

/* GCC and LLVM put these behind the copies that they make of a function, several in a row. */
static const char *const copy_endings[] = {".constprop.", ".isra.",   ".part.",       ".lto_priv.",
                                           ".llvm.",      ".__uniq.", ".specialized."};

/* Classes that the JVM makes while it runs. Serial numbers and an address follow these words. */
static const char *const made_up_classes[] = {"$$Lambda", "LambdaForm$MH", "LambdaForm$DMH",
                                              "LambdaForm$BMH"};

/* `perf inject --jit` makes a library of each function. */
static const struct {
    const char *start;
    const char *end;
    const char *steady;
} jit_modules[] = {{"perf-", ".map", "perf-PID.map"}, {"jitted-", ".so", "jitted-PID.so"}};

static bool cut_number(struct bytes *name, const char *marker, size_t fewest_digits)
{
    struct bytes head = *name;
    struct bytes digits;
    if (!words_split_last(&head, marker, &digits) || !head.length ||
        digits.length < fewest_digits || !words_consist_of(digits, HEX_DIGITS))
        return false;
    *name = head;
    return true;
}

static bool cut_copy_ending(struct bytes *name)
{
    for (size_t i = 0; i < COUNT_OF(copy_endings); i++) {
        if (cut_number(name, copy_endings[i], 1))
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
        if (words_consist_of(numbers, "0123456789-"))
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

static bool starts_with_one_of(struct bytes text, const char *characters)
{
    return text.length && words_consist_of(bytes_of(text.data, 1), characters);
}

/* Each JDK and each recorder has its own marks between the numbers. No method starts with a digit.
 */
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
    if (cut_number(&name, "+0x", 1)) {
        steady_put_module(out, name);
        return;
    }
    while (cut_copy_ending(&name))
        continue;
    /* Rust's hash. In a name that is still mangled, an E follows it. */
    if (!cut_number(&name, "::h", RUST_HASH_DIGITS))
        cut_number(&name, "17h", RUST_HASH_DIGITS + 1);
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
