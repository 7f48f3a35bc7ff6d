/* All that a perf.data says outside its records. */
#ifndef FORMATS_PERF_STRUCTURE_HEADER_H
#define FORMATS_PERF_STRUCTURE_HEADER_H

#include "formats/perf/structure/features.h"
#include "libtrace/io/input.h"

/* Properties of a run. */
#define PROPERTY_DATA_OFFSET "perf.data_offset"
#define PROPERTY_EVENT_TYPES "perf.event_types" /* a section that old files have */
#define PROPERTY_TIMES_READ "perf.times_read"   /* times_digest of the samples, once all are read */
#define PROPERTY_REBUILT "perf.rebuilt"         /* 1 if features were lost */

static inline uint64_t times_digest(struct time_range times)
{
    return hash_pair(times.first, times.last);
}

struct perf_header {
    struct perf_layout layout;
    struct feature_set features;
    struct input *witness;
    const char *like;     /* the path of a recording to borrow lost events from, or NULL */
    uint32_t event_types; /* string */
    bool is_pipe;         /* attrs and features are among the records */
    bool is_rebuilt;
    bool is_guessed;    /* the events are not the file's own */
    bool start_is_lost; /* records have to be searched for */
    bool is_unfinished;
    /* Offsets in the input; ABSENT where unknown. */
    uint64_t base;
    uint64_t data_start;
    uint64_t data_end;
    uint64_t end;
    uint64_t missing_data; /* bytes cut off the data section */
    uint64_t surplus_data; /* bytes that it has more than the header says */
    uint64_t preamble_end; /* attr records before this offset are in the layout already */
};

#endif
