/* The recordings of VTune's driverless collector, which are perf.data under other names. */
#ifndef FORMATS_VTUNE_DRIVERLESS_H
#define FORMATS_VTUNE_DRIVERLESS_H

#include "formats/vtune/members.h"
#include "libtrace/pipeline/reader.h"

/* Reads the members' recordings one after another, each as a run. */
TBT_MUST_CHECK tbt_status driverless_open(const struct result_members *members,
                                          tbt_reader **reader);

/* The path of a recording's header that is missing or empty; NULL if none is. */
const char *driverless_lost_header(const struct result_members *members);

#endif
