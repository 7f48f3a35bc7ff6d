/* A number that follows a key gives way to one byte. The bytes before it choose its list. */
#include "formats/tb/content/source_numbers.h"

#include "libtrace/base/cursor.h"
#include "libtrace/base/words.h"

enum {
    NUMBER_MARK = 1,
    MOST_LISTS = 64,
    CONTEXT_SIZE = 8,
    MOST_DIGITS = 18,
};

/* The contexts in order of first appearance. The last list takes all further ones too. */
struct number_lists {
    uint64_t contexts[MOST_LISTS];
    uint64_t last_numbers[MOST_LISTS];
    size_t count;
};

/* `before` is the text up to a mark. */
static size_t list_of(struct number_lists *lists, struct bytes before)
{
    uint64_t context = 0;
    size_t length = MIN(before.length - 2, (size_t)CONTEXT_SIZE);
    memcpy(&context, before.data + before.length - 2 - length, length);
    size_t list = 0;
    while (list < lists->count && lists->contexts[list] != context)
        list++;
    if (list == lists->count && list < MOST_LISTS)
        lists->contexts[lists->count++] = context;
    return MIN(list, (size_t)MOST_LISTS - 1);
}

/* Where the next value of a key starts, from `at` on; else the text's length. */
static size_t next_value(struct bytes text, size_t at)
{
    while (at < text.length) {
        const uint8_t *colon = memchr(text.data + at, ':', text.length - at);
        at = colon ? (size_t)(colon - text.data) + 1 : text.length;
        if (colon && at > 1 && colon[-1] == '"')
            break;
    }
    return at;
}

/* Takes as many digits as give the same text again. */
static size_t read_number(struct bytes text, uint64_t *number)
{
    size_t length = 0;
    for (*number = 0; length < MIN(text.length, (size_t)MOST_DIGITS) &&
                      byte_is_digit(text.data[length]) && (length == 0 || *number);
         length++)
        *number = *number * 10 + (text.data[length] - (unsigned)'0');
    return length;
}

void source_numbers_extract(struct buffer *text, struct buffer *numbers)
{
    const uint8_t marked[] = {'"', ':', NUMBER_MARK};
    struct bytes all = buffer_bytes(text);
    if (all.length == 0 || memmem(all.data, all.length, marked, sizeof marked))
        return;
    struct number_lists lists = {0};
    struct buffer differences[MOST_LISTS] = {0};
    text->length = 0;
    for (size_t at = 0; at < all.length;) {
        size_t value = next_value(all, at);
        memmove(text->data + text->length, all.data + at, value - at);
        text->length += value - at;
        uint64_t number;
        at = value + read_number(bytes_after(all, value), &number);
        if (at == value)
            continue;
        size_t list = list_of(&lists, buffer_bytes(text));
        buffer_put_delta(&differences[list], number - lists.last_numbers[list]);
        lists.last_numbers[list] = number;
        text->data[text->length++] = NUMBER_MARK;
    }
    for (size_t list = 0; list < lists.count; list++) {
        buffer_put_blob(numbers, buffer_bytes(&differences[list]));
        numbers->failed |= differences[list].failed;
        buffer_release(&differences[list]);
    }
}

bool source_numbers_restore(struct bytes text, struct bytes numbers, size_t limit,
                            struct buffer *out)
{
    struct number_lists lists = {0};
    struct cursor differences[MOST_LISTS];
    struct cursor all = cursor_over(numbers, ORDER_LITTLE);
    for (size_t list = 0; list < MOST_LISTS; list++)
        differences[list] =
            cursor_over(cursor_left(&all) ? cursor_blob(&all) : bytes_of(NULL, 0), ORDER_LITTLE);
    for (size_t at = 0; at < text.length && !all.failed && out->length <= limit;) {
        size_t value = next_value(text, at);
        buffer_put(out, bytes_of(text.data + at, value - at));
        at = value;
        if (at == text.length || text.data[at] != NUMBER_MARK)
            continue;
        size_t list = list_of(&lists, bytes_head(text, at++));
        buffer_put_decimal(out, lists.last_numbers[list] += cursor_delta(&differences[list]));
        all.failed |= differences[list].failed;
    }
    return !all.failed && out->length <= limit;
}
