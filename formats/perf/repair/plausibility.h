/* Tells a well-formed sample whose values are impossible. One wrong bit in a period can outweigh
 * the whole run; but a sound file must never be doubted, so the bounds are wide. */
#ifndef FORMATS_PERF_REPAIR_PLAUSIBILITY_H
#define FORMATS_PERF_REPAIR_PLAUSIBILITY_H

#include "formats/perf/structure/record.h"
#include "libtrace/model/batch.h"

struct plausibility {
    struct time_range declared; /* by the header */
    struct time_range seen;
    uint64_t previous_time;
    uint64_t watermark;
    uint64_t greatest_period;
    bool may_be_converted; /* tbtool wrote the file, so a raw event may be another recorder's */
};

#define FRESH_PLAUSIBILITY  \
    ((struct plausibility){ \
        .declared = NO_TIME_RANGE, .seen = NO_TIME_RANGE, .previous_time = ABSENT})

/* Gives what is impossible about the sample, such as "time", or NULL. `following` is what comes
 * after it in the stream. */
const char *plausibility_judge(struct plausibility *plausibility, const struct perf_layout *layout,
                               const struct perf_record *record, const struct bytes *following);

/* Whether the sample's period could be that of a recording's first. */
bool period_suits_event(const struct perf_record *record);

#endif
