/* All that a perf.data says outside its records, read from a sound file or rebuilt for a damaged
 * one. */
#ifndef FORMATS_PERF_HEADER_H
#define FORMATS_PERF_HEADER_H

#include "formats/perf/features.h"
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

/* Reads the recording that starts at the input's offset, and leaves the input at its records.
 * `witness` is a file of bare records to judge the attrs by, or NULL. What is wrong with the header
 * is added to `losses`. Release the layout afterwards. */
tbt_status header_read(struct input *input, struct input *witness, struct perf_header *header,
                       tbt_batch *losses);

/* Peeks at up to `most` bytes. From a pipe it takes no more than a few samples need, and does not
 * wait long for those. */
struct bytes header_look_ahead(struct input *input, enum byte_order order, size_t most);

#endif
