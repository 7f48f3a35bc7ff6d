/* Runs a job once for each allocation, read and write that it makes, and fails that one. */
#ifndef TESTS_FAILURES_TRIAL_H
#define TESTS_FAILURES_TRIAL_H

#include "libtrace/pipeline/reader.h"
#include "tests/support/harness.h"

/* The directory that a job writes to. */
#define OUTPUTS "outputs"

/* Salvage is on, and binaries come from fixtures/perf/symfs. Paths are relative to the test's
 * directory, where `fixtures` leads to the fixtures. */
struct job {
    const char *input;
    const char *other_input; /* is merged with the first */
    bool are_copies;         /* or united with it */
    struct {
        tbt_option option;
        const char *text;
        uint64_t number;
    } settings[2];
    tbt_status (*stage)(tbt_reader **reader);
    /* At most one of these. With neither, the reader is verified. */
    const char *format;
    tbt_status (*report)(tbt_reader **reader, tbt_report **report);
};

/* Each run has to give TBT_SYSTEM and no unfinished file, or all that an untroubled run gives. */
void try_every_failure(struct job job);

/* Runs it untroubled, and moves its output to `path`. */
void make_input(struct job job, const char *path);

#endif
