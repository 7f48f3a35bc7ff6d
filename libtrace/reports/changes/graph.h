/* The stacks of a comparison, laid out as a flame graph for a format to draw. */
#ifndef LIBTRACE_REPORTS_CHANGES_GRAPH_H
#define LIBTRACE_REPORTS_CHANGES_GRAPH_H

#include "libtrace/reports/changes/matching.h"
#include "libtrace/reports/changes/measure.h"

struct change_frame {
    const char *name;
    uint32_t depth; /* 0 for the whole */
    uint64_t start;
    uint64_t width; /* for both sides together, so that what has gone is still seen */
    double before;  /* with its callees */
    double after;
    double own_change;  /* without its callees, and only where that belongs to a significant row */
    double most_change; /* the size of the largest such, in it or above it */
};

struct change_graph {
    /* Each before its callees, of which those with the most change come first. */
    ARRAY(struct change_frame) frames;
    struct compared_measure measure;
    const char *before; /* the names of the sides */
    const char *after;
};

/* Fills `frames`, from a ledger that has kept its stacks. False when out of memory. */
bool change_graph_lay_out(struct change_graph *graph, const struct ledger *ledger,
                          const struct change_rows *rows);

#endif
