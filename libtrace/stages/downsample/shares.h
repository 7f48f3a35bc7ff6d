/* Measures how far thinning moves the share of each function in every column, by itself and with
 * its callees. It does so for profiles of sums and for samples with further values, and reads the
 * catalog, so it belongs to the session's thread. For other samples the picker measures what it
 * can on its way. */
#ifndef LIBTRACE_STAGES_DOWNSAMPLE_SHARES_H
#define LIBTRACE_STAGES_DOWNSAMPLE_SHARES_H

#include "libtrace/base/map.h"
#include "libtrace/stages/downsample/window.h"

struct column_shares {
    uint32_t leader; /* the event of the rows that have this column */
    bool has_led;    /* this event has had a row, which decided `is_measured` */
    bool is_measured;
    uint64_t weight;
    struct map gains; /* see gains.h */
};

/* Zeroed is empty. */
struct shares {
    ARRAY(struct column_shares) columns; /* by event in the catalog */
    ARRAY(uint32_t) functions;           /* strings: those of one stack, each once */
    ARRAY(uint64_t) last_rows;           /* by string: the row that had that function last */
    uint64_t rows;
};

void shares_release(struct shares *shares);

/* Call the first before a window is thinned, and the second after. False when out of memory. */
bool shares_note_before(struct shares *shares, const struct window *window);
bool shares_note_after(struct shares *shares, const struct window *window);

/* The largest change in a share of any column of an event's rows, from 0 to 1, and that column. */
struct worst_share {
    double change;
    uint32_t column; /* string */
};

struct worst_shares {
    ARRAY(struct worst_share) of; /* by the string of the event's name */
};

/* Fills a zeroed `worst`. False when out of memory. */
bool shares_find_worst(const struct shares *shares, const struct catalog *catalog,
                       struct worst_shares *worst);

#endif
