/* Tells the files that `perf record --switch-output` wrote in turn from different recordings.
 *
 * Such files do not refer to each other. But Linux gives out an event's ids only once after a boot,
 * so they share those, the index of which thread and CPU each id is for, and the host; and their
 * times follow one another. */
#ifndef FORMATS_PERF_READING_ROTATION_H
#define FORMATS_PERF_READING_ROTATION_H

#include "formats/perf/reading/run.h"

/* Call it at the run's first sample. Gives an earlier run of the session that is another file of
 * the same recording, or 0. `last_time` is that of the run's last sample, or ABSENT if that is
 * unknown. */
uint32_t rotation_find_sibling(struct perf_run *run, uint64_t first_time, uint64_t last_time);

#endif
