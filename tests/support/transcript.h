/* A stream as text that a test can spell out. A sample is a line
 *
 *     event|thread|pid/tid|cpu|time|count|weight|outermost;...;innermost|counter=weight
 *
 * in which what is absent is empty, and a loss is a line "lost KIND@OFFSET". */
#ifndef TESTS_SUPPORT_TRANSCRIPT_H
#define TESTS_SUPPORT_TRANSCRIPT_H

#include "tests/support/harness.h"

/* These read past damage, and end with "failed STATUS" after a failure. `format` may be NULL.
 * The text lasts until the next call. */
const char *transcript_of_file(const char *path, const char *format);
const char *transcript_of_bytes(struct bytes content, const char *format);
const char *transcript_of_text(const char *content);

/* The warnings, notes and error of the last transcript. */
const char *transcript_messages(void);

/* Fails unless each sample of `part` is also in `whole`; gives how many it has. */
size_t transcript_require_subset(const char *part, const char *whole);

#endif
