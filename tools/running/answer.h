/* How info and top end. */
#ifndef TOOLS_RUNNING_ANSWER_H
#define TOOLS_RUNNING_ANSWER_H

#include "tools/running/job.h"

typedef void answer_printer(const struct job *job, const tbt_report *report);

/* Prints the report as JSON or for people, frees it, and owns up to any damage in the input. */
TBT_MUST_CHECK tbt_status answer_give(struct job *job, tbt_report *report, answer_printer *print);

#endif
