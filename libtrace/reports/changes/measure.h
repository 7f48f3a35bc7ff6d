/* Finds the event that all runs of a comparison have, under whatever name, and one unit for it. */
#ifndef LIBTRACE_REPORTS_CHANGES_MEASURE_H
#define LIBTRACE_REPORTS_CHANGES_MEASURE_H

#include "libtrace/reports/changes/ledger.h"

struct compared_measure {
    uint32_t name; /* string */
    const char *unit;
    uint32_t decimals;
};

/* Sets `chosen`, `scale` and `grain` of each run. It heeds the events that the ledger's session
 * selects, and fails where a run has nothing that can be compared. */
TBT_MUST_CHECK tbt_status ledger_choose_event(struct ledger *ledger,
                                              struct compared_measure *measure);

/* Whether the run's chosen event is that of a timeline's spans. */
bool ledger_run_is_timed(const struct ledger *ledger, const struct ledger_run *run);

#endif
