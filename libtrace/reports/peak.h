/* Finds the stretch of a run that stands out most, on a grid far finer than any chart. */
#ifndef LIBTRACE_REPORTS_PEAK_H
#define LIBTRACE_REPORTS_PEAK_H

#include <stddef.h>

/* So many samples make a peak. Fewer are only where the sampler's ticks happened to fall. */
enum {
    PEAK_EVIDENCE = 8
};

struct peak_cell {
    double weight;
    double evidence; /* samples */
};

struct peak {
    size_t first; /* cells, with a margin on both sides */
    size_t end;   /* may be past the last */
    double ratio; /* of its height, without the margin, to the mean */
};

/* There is at least one cell. Each is left holding the sums up to and including itself. */
struct peak peak_find(struct peak_cell *cells, size_t count);

#endif
