/* The last step of info and top, which print a report and write no file. */
#ifndef TOOLS_RUNNING_ANSWER_H
#define TOOLS_RUNNING_ANSWER_H

#include "tools/running/job.h"

typedef void answer_printer(const struct job *job, const tbt_report *report);

/* Prints the report, as JSON or through `print`, and frees it. If the input was damaged, it then
 * says so and returns TBT_DAMAGED. */
TBT_MUST_CHECK tbt_status answer_give(struct job *job, tbt_report *report, answer_printer *print);

#endif
