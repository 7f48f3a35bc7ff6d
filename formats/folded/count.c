/* Reading the counts of folded stacks in decimal, so that no fraction is altered. */
#include "formats/folded/count.h"

#include "libtrace/base/words.h"

enum {
    LARGEST_EXPONENT = 400,
    LONGEST_NUMBER = 400,
    THOUSANDS_DIGITS = 3,
};

/* Whether the sign that it takes off is a minus. */
static bool take_sign(struct bytes *word)
{
    bool is_negative = bytes_start_with(*word, "-");
    if (is_negative || bytes_start_with(*word, "+"))
        *word = bytes_after(*word, 1);
    return is_negative;
}

static bool take_exponent(struct bytes *word, int *exponent)
{
    struct bytes text;
    uint64_t value;
    if (!words_split_last(word, "e", &text) && !words_split_last(word, "E", &text))
        return true;
    bool is_negative = take_sign(&text);
    if (!word_as_decimal(text, &value) || value > LARGEST_EXPONENT)
        return false;
    *exponent = is_negative ? -(int)value : (int)value;
    return true;
}

bool folded_count_parse(struct bytes word, struct folded_count *count)
{
    *count = (struct folded_count){0};
    if (word_as_decimal(word, &count->digits))
        return true;
    count->is_negative = take_sign(&word);
    if (word.length > LONGEST_NUMBER || !take_exponent(&word, &count->exponent))
        return false;
    struct bytes fraction = {0};
    if (!words_split_last(&word, ".", &fraction) && words_split_last(&word, ",", &fraction) &&
        (fraction.length == 0 || (fraction.length == THOUSANDS_DIGITS &&
                                  word.length <= THOUSANDS_DIGITS && !words_equal(word, "0"))))
        return false;
    if ((word.length ? !word_as_decimal(word, &count->digits) : fraction.length == 0) ||
        (fraction.length && !words_consist_of(fraction, "0123456789")))
        return false;
    /* Digits past the 19th are finer than any weight can hold. */
    for (size_t i = 0; i < fraction.length && count->digits < UINT64_MAX / 10; i++) {
        count->digits = count->digits * 10 + (fraction.data[i] - '0');
        count->exponent--;
    }
    for (; count->exponent < 0 && count->digits % 10 == 0; count->exponent++)
        count->digits /= 10;
    count->is_negative &= count->digits != 0;
    return true;
}

uint64_t folded_count_scale(struct folded_count count, unsigned decimals)
{
    uint64_t value = count.digits;
    int shift = count.exponent + (int)decimals;
    for (; shift > 0; shift--) {
        if (__builtin_mul_overflow(value, 10, &value))
            return UINT64_MAX;
    }
    for (; shift < 0; shift++)
        value = value / 10 + (shift == -1 && value % 10 >= 5);
    return value;
}
