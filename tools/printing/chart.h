/* Shares, weights, bars and timelines, for info and top. They are drawn in block characters where
 * the terminal has those, and otherwise in ASCII. */
#ifndef TOOLS_PRINTING_CHART_H
#define TOOLS_PRINTING_CHART_H

#include "tools/printing/print.h"

struct words say_share(uint64_t part, uint64_t whole); /* 12.3% */

/* An object's "weight" in its "unit": 3.5 s, 1,234 bytes, or without one 1,234. */
struct words say_weight(const tbt_report *event);

/* Fills `width` columns, all of them with the bar where `value` is `most`. */
void chart_bar(FILE *stream, uint64_t value, uint64_t most, int width);

/* A column for each integer of the list; only 0 is blank. */
void chart_line(FILE *stream, const tbt_report *values);

#endif
