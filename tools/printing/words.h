/* Counts, sizes and durations, spelt as people read them. */
#ifndef TOOLS_PRINTING_WORDS_H
#define TOOLS_PRINTING_WORDS_H

#include "tools/tool.h"

/* A short text that is returned by value, so that `say_count(n).text` can be an argument of printf
 * and needs no freeing. Used so, it lasts to the end of that expression. */
struct words {
    char text[48];
};

struct words say_count(uint64_t count);          /* 1,234,567 */
struct words say_size(uint64_t bytes);           /* 1.2 MiB */
struct words say_duration(uint64_t nanoseconds); /* 3.5 s */
struct words say_length(uint64_t nanoseconds);   /* 3.52 s or 417 us */

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
