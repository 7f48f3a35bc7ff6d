/* Parses the values of options. Each function is false unless the whole text is such a value. */
#ifndef TOOLS_ARGUMENTS_VALUES_H
#define TOOLS_ARGUMENTS_VALUES_H

#include "tools/tool.h"

bool parse_count(const char *text, uint64_t *count);
bool parse_real(const char *text, double *real);          /* above 0 */
bool parse_percent(const char *text, double *percent);    /* 2 or 0.5%; from 0 */
bool parse_size(const char *text, uint64_t *bytes);       /* 500K, 1.5G; above 0 */
bool parse_time(const char *text, uint64_t *nanoseconds); /* 250ms, 1.5m; seconds if bare */
bool parse_retention(const char *text, tbt_option *option, uint64_t *amount);
bool parse_grouping(const char *text, tbt_grouping *grouping);

#endif
