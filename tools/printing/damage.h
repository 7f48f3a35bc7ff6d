/* Tells people what a session's summary says about damage. */
#ifndef TOOLS_PRINTING_DAMAGE_H
#define TOOLS_PRINTING_DAMAGE_H

#include "tools/printing/print.h"

bool is_damaged(const tbt_report *summary);

/* Whether this job lost samples, or may have. Losses that the input remembers do not count. */
bool has_lost_samples(const tbt_report *summary);

/* "none", "1,234", "about 1,234", "1,234 or more" or "unknown". */
struct words say_lost_samples(const tbt_report *summary);

/* The verdict on the input, and each place of damage. */
void damage_print(FILE *stream, const tbt_report *summary);

/* Prints a warning of one line if samples were lost. */
void damage_warn_of_loss(const tbt_report *summary);

/* Prints a command for the user to run next on `path`, quoted for the shell. */
void damage_print_next(FILE *stream, const char *command, const char *path);

#endif
