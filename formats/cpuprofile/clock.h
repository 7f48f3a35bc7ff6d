/* The times and weights of a .cpuprofile's samples.
 *
 * A sample weighs the time since the one before it. In a file that tbtool has built, it weighs the
 * time until the next, as the viewers have it: kept samples differ too much for that to be alike.
 */
#ifndef FORMATS_CPUPROFILE_CLOCK_H
#define FORMATS_CPUPROFILE_CLOCK_H

#include "formats/cpuprofile/document.h"

struct v8_clock {
    uint64_t timed;   /* so many samples, from the first on, have a time */
    uint64_t first;   /* the first one's time; ABSENT unless the rows have times */
    bool only_counts; /* nothing tells how long a sample lasted, so each weighs 1 */
    bool has_bad_time;
    struct buffer spelling; /* the last sample's entry in the list of times */

    /* The rest is private. */
    bool is_own;
    uint64_t scale; /* nanoseconds in a unit of weight */
    uint64_t start;
    uint64_t end;
    uint64_t sum;    /* of the deltas, which may be negative */
    uint64_t latest; /* of any sample */
    uint64_t given;
    uint64_t each;  /* the weight of a sample without a time */
    uint64_t spare; /* what is left of that division */
    struct buffer ahead;
};

/* `samples` is how many there will be, with those that only `hitCount` tells of. */
void v8_clock_start(struct v8_clock *clock, struct v8_document *document, uint64_t samples);
void v8_clock_release(struct v8_clock *clock);

/* Gives the next row its time and weight. */
void v8_clock_stamp(struct v8_clock *clock, struct v8_document *document, struct sample *row);

#endif
