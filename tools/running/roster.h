/* The table with which verify and salvage end when they are given several files. */
#ifndef TOOLS_RUNNING_ROSTER_H
#define TOOLS_RUNNING_ROSTER_H

#include "tools/printing/print.h"
#include "tools/running/job.h"

struct roster_row {
    const char *file;
    /* How many other inputs were copies of this file, and were salvaged together with it. */
    size_t copies;
    const char *state;
    struct words samples;
    struct words lost;
};

struct roster {
    struct roster_row *rows;
    size_t count;
};

/* Makes room for a row for each of the request's inputs. */
TBT_MUST_CHECK tbt_status roster_init(struct roster *roster, const struct request *request);
void roster_add(struct roster *roster, const struct job *job, tbt_status status);

/* Prints the table if it has more than one row and `stream` is not NULL, and releases it. */
void roster_finish(struct roster *roster, FILE *stream);

#endif
