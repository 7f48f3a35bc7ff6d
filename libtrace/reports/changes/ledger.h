/* What the runs of a comparison hold, counted under names that mean the same in another build.
 * Memory grows with the runs times their entries, or times their stacks where those are kept. */
#ifndef LIBTRACE_REPORTS_CHANGES_LEDGER_H
#define LIBTRACE_REPORTS_CHANGES_LEDGER_H

#include "libtrace/pipeline/reader.h"
#include "libtrace/reports/changes/entries.h"
#include "libtrace/reports/changes/noise.h"

enum {
    WEIGHT_CLASSES = 64
};

/* All the events of one name in one run. */
struct ledger_event {
    uint32_t name;  /* string */
    uint32_t event; /* the first of them in the catalog */
    uint64_t led;   /* samples that it triggered, rather than was read along with */
    struct observation total;
    uint64_t classes[WEIGHT_CLASSES]; /* how many rows have a weight of so many bits, less one */
};

struct ledger_cell {
    uint32_t event; /* a place in the run's events */
    uint32_t entry;
    uint32_t node; /* 0 unless stacks are kept */
    struct observation sum;
};

struct ledger_run {
    const char *name;
    bool is_after;
    ARRAY(struct ledger_event) events;
    ARRAY(struct ledger_cell) cells;

    /* What ledger_choose_event has decided. */
    uint32_t chosen; /* a place in `events` */
    double scale;    /* turns its weights into the unit of the comparison */
    double grain;    /* what a real sample weighs, where the run's own counts are wrong; or 0 */
};

struct ledger {
    tbt_session *session;
    struct entries entries;
    ARRAY(struct ledger_run) runs; /* those before come first */
    bool keeps_stacks;
    struct map nodes;        /* a caller and a label; the node is the entry's place, from 1 */
    struct map thread_names; /* as a set */
};

/* Counts all that is left in the reader as one more run. */
TBT_MUST_CHECK tbt_status ledger_take(struct ledger *ledger, tbt_reader **reader, const char *name,
                                      bool is_after);
void ledger_release(struct ledger *ledger);

/* The node of a label below its caller in such a map, which is added if it is new; 0 when out of
 * memory. */
uint32_t ledger_node(struct map *nodes, uint32_t caller, uint32_t label);

#endif
