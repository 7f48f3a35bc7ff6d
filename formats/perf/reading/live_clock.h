/* Gives the wall clock to a run that perf is recording into a pipe on this machine. */
#ifndef FORMATS_PERF_READING_LIVE_CLOCK_H
#define FORMATS_PERF_READING_LIVE_CLOCK_H

#include "formats/perf/reading/run.h"

/* Call it once, with the latest time of the first samples that have arrived. It leaves a run alone
 * that has a wall clock, or that was recorded elsewhere or long ago. */
void live_clock_supply(struct perf_run *run, uint64_t latest, tbt_batch *batch);

#endif
