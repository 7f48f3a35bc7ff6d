/* What the strings and numbers of JSON stand for. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include "libtrace/base/json.h"
#include "libtrace/base/words.h"

enum {
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 10,
    REPLACEMENT = 0xfffd,
    FIRST_PAIRED = 0x10000,
    LARGEST_EXPONENT = 9999,
    LONGEST_REAL = 63,
};

static void put_utf8(struct buffer *out, uint64_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= FIRST_PAIRED);
    buffer_put_u8(out, (uint8_t)(leads[more] | code >> 6 * more));
    while (more--)
        buffer_put_u8(out, (uint8_t)(0x80 | (code >> 6 * more & 0x3f)));
}

static bool is_surrogate(uint64_t unit, uint64_t kind)
{
    return unit >> SURROGATE_BITS == kind >> SURROGATE_BITS;
}

static bool peek_unit(struct bytes text, uint64_t *unit)
{
    return bytes_start_with(text, "\\u") && word_as_hex(bytes_head(bytes_after(text, 2), 4), unit);
}

/* 0 for what is no character. */
static uint64_t take_escape(struct bytes *text)
{
    static const char letters[] = "b\bf\fn\nr\rt\t";
    uint64_t unit, low;
    if (!peek_unit(*text, &unit)) {
        uint8_t letter = text->length > 1 ? text->data[1] : 0;
        const char *known = letter > ' ' ? strchr(letters, letter) : NULL;
        *text = bytes_after(*text, 2);
        return known ? (uint64_t)known[1] : letter;
    }
    *text = bytes_after(*text, 6);
    if (is_surrogate(unit, HIGH_SURROGATE) && peek_unit(*text, &low) &&
        is_surrogate(low, LOW_SURROGATE)) {
        *text = bytes_after(*text, 6);
        return FIRST_PAIRED + ((unit - HIGH_SURROGATE) << SURROGATE_BITS | (low - LOW_SURROGATE));
    }
    return is_surrogate(unit, HIGH_SURROGATE) || is_surrogate(unit, LOW_SURROGATE) ? 0 : unit;
}

bool json_put_text(struct buffer *out, struct bytes string)
{
    bool is_exact = true;
    for (struct bytes text = json_unquoted(string); text.length;) {
        const uint8_t *escape = memchr(text.data, '\\', text.length);
        size_t plain = escape ? (size_t)(escape - text.data) : text.length;
        buffer_put(out, bytes_head(text, plain));
        text = bytes_after(text, plain);
        if (!escape)
            break;
        uint64_t code = take_escape(&text);
        is_exact &= code != 0;
        put_utf8(out, code ? code : REPLACEMENT);
    }
    return is_exact;
}

static size_t count_digits(struct bytes text)
{
    size_t count = 0;
    while (count < text.length && byte_is_digit(text.data[count]))
        count++;
    return count;
}

/* False unless the text is an exponent, or empty. */
static bool read_exponent(struct bytes text, int64_t *exponent)
{
    uint64_t size = 0;
    bool is_negative = text.length > 1 && text.data[1] == '-';
    bool has_sign = is_negative || (text.length > 1 && text.data[1] == '+');
    if (text.length &&
        ((text.data[0] | ' ') != 'e' ||
         !word_as_decimal(bytes_after(text, has_sign ? 2 : 1), &size) || size > LARGEST_EXPONENT))
        return false;
    *exponent = is_negative ? -(int64_t)size : (int64_t)size;
    return true;
}

/* `places` of the digits, which may have a point among them, make up the whole number. */
static enum json_precision read_digits(struct bytes digits, int64_t places, uint64_t *value)
{
    enum json_precision precision = JSON_EXACT;
    for (size_t i = 0; i < digits.length || places > 0; i++) {
        if (i < digits.length && digits.data[i] == '.')
            continue;
        unsigned digit = i < digits.length ? (unsigned)digits.data[i] - '0' : 0;
        if (places > 0 && *value >= INT64_MAX / 10)
            return JSON_NO_NUMBER;
        if (places > 0)
            *value = *value * 10 + digit;
        else if (digit)
            precision = JSON_ROUNDED;
        *value += places-- == 0 && digit >= 5;
    }
    return precision;
}

/* Nearly all numbers are plain digits that need no rounding. */
static bool read_plain(struct bytes number, unsigned decimals, int64_t *value)
{
    enum {
        SAFE_DIGITS = 18
    };
    uint64_t sum = 0;
    size_t i = 0;
    for (; i < number.length && byte_is_digit(number.data[i]); i++)
        sum = sum * 10 + (number.data[i] - (unsigned)'0');
    if (i == 0 || i + decimals > SAFE_DIGITS || (i < number.length && number.data[i++] != '.'))
        return false;
    for (; decimals; decimals--) {
        bool has_digit = i < number.length && byte_is_digit(number.data[i]);
        sum = sum * 10 + (has_digit ? number.data[i++] - (unsigned)'0' : 0);
    }
    *value = (int64_t)sum;
    return i == number.length;
}

enum json_precision json_fixed(struct bytes number, unsigned decimals, int64_t *value)
{
    if (read_plain(number, decimals, value))
        return JSON_EXACT;
    bool is_negative = bytes_start_with(number, "-");
    number = bytes_after(number, is_negative);
    size_t whole = count_digits(number);
    size_t length = whole;
    if (bytes_start_with(bytes_after(number, whole), "."))
        length += 1 + count_digits(bytes_after(number, whole + 1));
    int64_t exponent;
    if (whole == 0 || !read_exponent(bytes_after(number, length), &exponent))
        return JSON_NO_NUMBER;
    uint64_t size = 0;
    enum json_precision precision =
        read_digits(bytes_head(number, length), (int64_t)(whole + decimals) + exponent, &size);
    *value = is_negative ? -(int64_t)size : (int64_t)size;
    return precision;
}

bool json_real(struct bytes number, double *value)
{
    char text[LONGEST_REAL + 1] = "";
    if (number.length == 0 || number.length > LONGEST_REAL)
        return false;
    memcpy(text, number.data, number.length);
    /* The program's own locale may have a decimal comma. */
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    char *end = text;
    if (plain) {
        *value = strtod_l(text, &end, plain);
        freelocale(plain);
    }
    return end == text + number.length && isfinite(*value);
}

void json_put_real(struct buffer *out, double value)
{
    size_t start = out->length;
    if (isfinite(value))
        buffer_printf(out, "%.17g", value);
    else
        buffer_put_text(out, "null");
    for (size_t i = start; i < out->length; i++)
        out->data[i] = out->data[i] == ',' ? '.' : out->data[i];
}
