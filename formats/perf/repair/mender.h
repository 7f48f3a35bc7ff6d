/* Holds a record that is not a sample to what perf demands of it, since perf gives up on a whole
 * file for one that it cannot take. Where the record's meaning is certain, it is mended. */
#ifndef FORMATS_PERF_REPAIR_MENDER_H
#define FORMATS_PERF_REPAIR_MENDER_H

#include "formats/perf/structure/header.h"
#include "formats/perf/structure/record.h"

struct mending {
    const char *fault; /* as a clause; NULL if there is none to tell of */
    bool is_dropped;
};

/* A mended record is parsed anew from `copy`, and may then be a sample. `time` is that of the
 * latest sample, or ABSENT. Lack of memory shows in the buffer. */
struct mending record_mend(const struct perf_header *header, struct perf_record *record,
                           uint64_t time, struct buffer *copy);

/* perf ignores ids while there is one event, but a stream may yet declare a second. So this gives a
 * sample the id of the only event, if it has another. */
void sample_mend_lone_id(const struct perf_layout *layout, struct perf_record *record);

#endif
