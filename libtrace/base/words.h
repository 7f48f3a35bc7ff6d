/* Takes text apart into words and numbers. Blanks are spaces, tabs and carriage returns. */
#ifndef LIBTRACE_BASE_WORDS_H
#define LIBTRACE_BASE_WORDS_H

#include "libtrace/base/bytes.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

static inline bool byte_is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static inline bool byte_is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

struct bytes words_trim_start(struct bytes text);
struct bytes words_trim_end(struct bytes text);
struct bytes words_trim(struct bytes text);

/* These take a word off one end of `text`, and leave the rest without blanks at that end. */
struct bytes words_take_first(struct bytes *text);
struct bytes words_take_last(struct bytes *text);

/* Takes what comes before the first separator, or all. The separator is dropped. */
struct bytes words_take_until(struct bytes *text, uint8_t separator);

/* Splits at the last separator. False, with nothing changed, if there is none. */
bool words_split_last(struct bytes *text, const char *separator, struct bytes *after);

bool words_contain(struct bytes text, const char *part);
bool words_equal(struct bytes text, const char *other);
bool words_consist_of(struct bytes text, const char *characters);

/* How many control characters it holds that are neither blanks nor meant for a terminal. */
size_t words_count_controls(struct bytes text);

/* False unless the word is all digits, without sign or prefix, and fits. */
bool word_as_decimal(struct bytes word, uint64_t *value);
bool word_as_hex(struct bytes word, uint64_t *value);

#endif
