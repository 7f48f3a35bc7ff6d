/* Shares, weights, bars and timelines, for info and top. They are drawn in block characters where
 * the terminal has those, and otherwise in ASCII. */
#ifndef TOOLS_PRINTING_CHART_H
#define TOOLS_PRINTING_CHART_H

#include "tools/printing/print.h"

struct words say_share(double part, double whole); /* 12.3% */

/* The report's "weight", spelt for its "unit": 3.5 s or 1,234 bytes, and 1,234 if it has no
 * unit. */
struct words say_weight(const tbt_report *event);

/* Draws a bar and pads it to `width` columns. It fills them all when `value` equals `most`. */
void chart_bar(FILE *stream, uint64_t value, uint64_t most, int width);

/* Draws one character for each integer of the list, taller for larger ones. Only 0 is left
 * blank. */
void chart_line(FILE *stream, const tbt_report *values);

#endif
