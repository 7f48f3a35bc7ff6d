/* Printing for people. A name from an input never reaches the terminal as a control sequence. */
#ifndef TOOLS_PRINTING_PRINT_H
#define TOOLS_PRINTING_PRINT_H

#include "tools/printing/words.h"
#include "tools/tool.h"

/* Like fprintf, but controls and invalid UTF-8 become \xNN; print_line then ends the line. */
void print_text(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));
void print_line(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints as print_text does, but in at most `columns` columns: a longer text loses its middle.
 * Returns how many columns it took. */
int print_within(FILE *stream, const char *text, int columns);

/* How wide standard output is: COLUMNS, else the terminal's width; INT_MAX in a file or pipe. */
int terminal_columns(void);

/* One line on standard error, after the tool's name. Returns `status`. */
tbt_status complain(tbt_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

TBT_MUST_CHECK tbt_status print_json(FILE *stream, const tbt_report *report);

/* Whether block characters can be shown. */
bool terminal_has_unicode(void);

/* The member of a report that has this key. Where there is none, these give 0, "" and false. */
uint64_t number_at(const tbt_report *report, const char *key);
double real_at(const tbt_report *report, const char *key);
const char *text_at(const tbt_report *report, const char *key);
bool is_known(const tbt_report *report, const char *key);

#endif
