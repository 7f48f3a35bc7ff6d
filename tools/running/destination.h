/* Where a job's output goes, in which format, and the summary once it is there. */
#ifndef TOOLS_RUNNING_DESTINATION_H
#define TOOLS_RUNNING_DESTINATION_H

#include "tools/running/job.h"

/* The output's format: the one that --to names, or else the one that the extension of -o names.
 * Failing both, it is `fallback` if that can be written, and otherwise tb. */
const tbt_format *destination_format(const struct job *job, const tbt_format *fallback);

/* The first input's path with `suffix` and `extension` in place of its own extension. The caller
 * frees it; NULL when out of memory. */
char *destination_beside_input(const struct job *job, const char *suffix, const char *extension);

/* Writes the job's reader to -o, or to a file beside the input whose name has `suffix`, such as
 * ".salvaged", and prints the summary. */
TBT_MUST_CHECK tbt_status destination_write(struct job *job, const tbt_format *format,
                                            const char *suffix);

/* Prints what was found in the input, and what was written. */
void destination_print_summary(const struct job *job);

#endif
