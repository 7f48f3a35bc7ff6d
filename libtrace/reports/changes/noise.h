/* Which differences between two sets of runs are beyond noise. doc/changes.md gives the method. */
#ifndef LIBTRACE_REPORTS_CHANGES_NOISE_H
#define LIBTRACE_REPORTS_CHANGES_NOISE_H

#include <stdbool.h>
#include <stddef.h>

/* What a row has in one run. */
struct observation {
    double weight;
    double squares; /* the sum of the squared weights of its samples */
    double samples; /* real ones: after thinning, those that were kept */
};

struct experiment {
    const struct observation *observations; /* for each row in turn, one for each run */
    size_t rows;
    size_t runs;
    size_t runs_before;   /* these come first; each side has at least one */
    const bool *is_timed; /* by run: it has measured spans, and so no sampling error */
};

/* Gives a verdict for each row. False when out of memory. */
bool noise_judge(const struct experiment *experiment, bool *is_significant);

#endif
