/* What to do next, from the report of tbt_info. Each prints nothing where there is no advice. */
#ifndef TOOLS_PRINTING_ADVICE_H
#define TOOLS_PRINTING_ADVICE_H

#include "tools/tool.h"

/* The options for the next recording, after the recorders' names in a column of that width. */
void advice_print_periods(const tbt_report *info, int label_width);

/* How fast a trace grows, and how to open one that is too large for its viewer. */
void advice_print_trace_size(const tbt_report *info);

#endif
