/* Numbers in text. */
#include "libtrace/base/digits.h"

static bool is_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

struct bytes digits_trim(struct bytes text)
{
    while (text.length && is_space(text.data[text.length - 1]))
        text.length--;
    while (text.length && is_space(text.data[0]))
        text = bytes_after(text, 1);
    return text;
}

static unsigned value_of(uint8_t digit)
{
    unsigned letter = digit | 0x20U;
    if (digit >= '0' && digit <= '9')
        return digit - (unsigned)'0';
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : UINT8_MAX;
}

bool digits_read(struct bytes text, unsigned base, uint64_t *value)
{
    text = digits_trim(text);
    if (base == 16 && bytes_start_with(text, "0x"))
        text = bytes_after(text, 2);
    uint64_t number = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned digit = value_of(text.data[i]);
        if (digit >= base || __builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, digit, &number))
            return false;
    }
    if (text.length)
        *value = number;
    return text.length > 0;
}
