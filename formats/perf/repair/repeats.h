/* Recognises a stretch of records that a file holds twice, as after a transfer that was resumed at
 * the wrong place.
 *
 * One record that equals another proves nothing: clocks can be coarse, and counted samples are
 * written as equal ones. But no recorder writes the same two moments twice in the same order. */
#ifndef FORMATS_PERF_REPAIR_REPEATS_H
#define FORMATS_PERF_REPAIR_REPEATS_H

#include "formats/perf/structure/record.h"

enum {
    REMEMBERED_RECORDS = 1 << 19,
    REMEMBERED_ASCENTS = 1 << 12,
};

/* Records in a row whose times never fall, as those from one CPU's buffer. */
struct ascent {
    uint64_t first; /* counts all records that were ever remembered */
    uint64_t start_time;
    uint64_t latest_before; /* the greatest time in all earlier ascents */
};

/* Zeroed at the start of a recording. The two arrays are rings. */
struct repeats {
    ARRAY(uint64_t) marks; /* the time since the ascent's start, above a digest */
    ARRAY(struct ascent) ascents;
    uint64_t mark_count;
    uint64_t ascent_count;
    uint64_t start_time; /* of the last ascent */
    uint64_t previous_time;
    uint64_t latest_before;
    uint64_t effort;  /* spent on searching */
    uint64_t surplus; /* how many bytes more the data has than the header says */
    uint64_t awaited; /* the mark that the next record of a repeat would have; 0 outside one */
    struct buffer previous; /* the last record that was as long as the surplus */
    bool follows_hole;
    bool has_seam; /* the last mark may be of a record that was spliced where the repeat began */
    bool failed;   /* for lack of memory */
};

void repeats_release(struct repeats *repeats);

/* Whether the record has been seen before; it is remembered otherwise. `following` is what comes
 * after it in the stream. */
bool repeats_judge(struct repeats *repeats, const struct perf_layout *layout,
                   const struct perf_record *record, const struct bytes *following);

#endif
