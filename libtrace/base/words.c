/* Words and numbers in text. */
#include "libtrace/base/words.h"

struct bytes words_trim_start(struct bytes text)
{
    size_t blanks = 0;
    while (blanks < text.length && byte_is_blank(text.data[blanks]))
        blanks++;
    return bytes_after(text, blanks);
}

struct bytes words_trim_end(struct bytes text)
{
    while (text.length && byte_is_blank(text.data[text.length - 1]))
        text.length--;
    return text;
}

struct bytes words_trim(struct bytes text)
{
    return words_trim_end(words_trim_start(text));
}

struct bytes words_take_first(struct bytes *text)
{
    struct bytes all = words_trim_start(*text);
    size_t length = 0;
    while (length < all.length && !byte_is_blank(all.data[length]))
        length++;
    *text = words_trim_start(bytes_after(all, length));
    return bytes_head(all, length);
}

struct bytes words_take_last(struct bytes *text)
{
    struct bytes all = words_trim_end(*text);
    size_t start = all.length;
    while (start > 0 && !byte_is_blank(all.data[start - 1]))
        start--;
    *text = words_trim_end(bytes_head(all, start));
    return bytes_after(all, start);
}

struct bytes words_take_until(struct bytes *text, uint8_t separator)
{
    const uint8_t *found = text->length ? memchr(text->data, separator, text->length) : NULL;
    struct bytes taken = found ? bytes_head(*text, (size_t)(found - text->data)) : *text;
    *text = bytes_after(*text, taken.length + 1);
    return taken;
}

bool words_split_last(struct bytes *text, const char *separator, struct bytes *after)
{
    for (size_t end = text->length; end > 0;) {
        const uint8_t *found = memrchr(text->data, separator[0], end);
        if (!found)
            break;
        end = (size_t)(found - text->data);
        if (bytes_start_with(bytes_after(*text, end), separator)) {
            *after = bytes_after(*text, end + strlen(separator));
            text->length = end;
            return true;
        }
    }
    return false;
}

bool words_contain(struct bytes text, const char *part)
{
    return text.length && memmem(text.data, text.length, part, strlen(part));
}

bool words_equal(struct bytes text, const char *other)
{
    return bytes_equal(text, bytes_of_text(other));
}

bool words_consist_of(struct bytes text, const char *characters)
{
    for (size_t i = 0; i < text.length; i++) {
        if (!text.data[i] || !strchr(characters, text.data[i]))
            return false;
    }
    return text.length > 0;
}

size_t words_count_controls(struct bytes text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = text.data[i];
        count += byte < ' ' && !byte_is_blank(byte) && byte != '\033' && byte != '\a';
    }
    return count;
}

bool word_as_decimal(struct bytes word, uint64_t *value)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < word.length; i++) {
        if (!byte_is_digit(word.data[i]) || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, word.data[i] - '0', &sum))
            return false;
    }
    *value = sum;
    return word.length > 0;
}

bool word_as_hex(struct bytes word, uint64_t *value)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < word.length; i++) {
        unsigned letter = (word.data[i] | 0x20U) - 'a';
        if (sum >> 60 || (!byte_is_digit(word.data[i]) && letter > 5))
            return false;
        sum = sum << 4 | (letter > 5 ? word.data[i] & 0xfU : letter + 10);
    }
    *value = sum;
    return word.length > 0;
}
