/* Makes the rows of a comparison: entries that are the same thing on both sides become one. */
#ifndef LIBTRACE_REPORTS_CHANGES_MATCHING_H
#define LIBTRACE_REPORTS_CHANGES_MATCHING_H

#include "libtrace/reports/changes/ledger.h"

struct change_row {
    uint32_t name;   /* string */
    uint32_t module; /* string */
    double before;   /* the mean over the runs */
    double after;
    bool is_significant;
    bool is_of_module; /* as for an entry */
};

struct change_rows {
    ARRAY(struct change_row) of;
    ARRAY(uint32_t) of_entry; /* a row's place from 1; 0 where the chosen event has no sample */
    size_t runs[2];           /* before and after */
    double before;            /* the sums of all rows */
    double after;
};

/* The runs' events must have been chosen. False when out of memory. */
bool change_rows_make(struct change_rows *rows, const struct ledger *ledger);
void change_rows_release(struct change_rows *rows);

/* Numbers below `count`, under which cells are added up. */
struct cell_places {
    const uint32_t *of; /* by a cell's entry, or by its node */
    size_t count;
    bool are_by_node;
};

/* Whether each place has changed by more than noise. The caller frees the result, which is NULL
 * when out of memory. */
bool *change_verdicts(const struct ledger *ledger, struct cell_places places);

#endif
