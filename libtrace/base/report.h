/* Building reports.
 *
 * Each function sets the member `key` of an object, or appends to a list when `key` is NULL. Keys
 * must be string literals. A NULL parent is ignored, and running out of memory marks the root, so
 * a builder checks report_failed once. */
#ifndef LIBTRACE_BASE_REPORT_H
#define LIBTRACE_BASE_REPORT_H

#include <stdbool.h>

#include <tbtrace/report.h>

/* An empty object; NULL when out of memory. */
tbt_report *report_new(void);
bool report_failed(const tbt_report *root);

/* These two give the existing member, if there is one. */
tbt_report *report_object(tbt_report *parent, const char *key);
tbt_report *report_list(tbt_report *parent, const char *key);

void report_null(tbt_report *parent, const char *key);
void report_boolean(tbt_report *parent, const char *key, bool value);
void report_integer(tbt_report *parent, const char *key, uint64_t value);
void report_real(tbt_report *parent, const char *key, double value);

/* An integer below zero. It has the type of a real, and is printed exactly. */
void report_negative(tbt_report *parent, const char *key, uint64_t magnitude);

/* Adds to an integer, which starts at 0. */
void report_increase(tbt_report *parent, const char *key, uint64_t amount);

/* UINT64_MAX becomes null. */
void report_if_known(tbt_report *parent, const char *key, uint64_t value);

/* Copies the text. NULL and "" become null. */
void report_text(tbt_report *parent, const char *key, const char *text);

#endif
