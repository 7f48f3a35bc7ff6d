/* Makes a sample of a perf sample. */
#ifndef FORMATS_PERFETTO_READING_PERF_SAMPLE_H
#define FORMATS_PERFETTO_READING_PERF_SAMPLE_H

#include "formats/perfetto/reading/rows.h"

/* For the current packet. False if that is only a notice, such as of a skipped sample. */
bool take_perf_sample(struct perfetto_reader *reader, uint64_t time);

#endif
