/* Printing for people. A name from an input never reaches the terminal as a control sequence. */
#ifndef TOOLS_PRINTING_PRINT_H
#define TOOLS_PRINTING_PRINT_H

#include "tools/tool.h"

/* A short text that lives to the end of the expression that asked for it. */
struct words {
    char text[48];
};

struct words say_count(uint64_t count);          /* 1,234,567 */
struct words say_size(uint64_t bytes);           /* 1.2 MiB */
struct words say_duration(uint64_t nanoseconds); /* 3.5 s */

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Like fprintf, but controls and invalid UTF-8 become \xNN; print_line then ends the line. */
void print_text(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));
void print_line(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* One line on standard error, after the tool's name. Returns `status`. */
tbt_status complain(tbt_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

TBT_MUST_CHECK tbt_status print_json(FILE *stream, const tbt_report *report);

/* Whether block characters can be shown. */
bool terminal_has_unicode(void);

/* A report's members; 0 or "" where they are absent. */
uint64_t number_at(const tbt_report *report, const char *key);
const char *text_at(const tbt_report *report, const char *key);
bool is_known(const tbt_report *report, const char *key);

#endif
