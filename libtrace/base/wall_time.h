/* Times by the wall clock, as people write them. */
#ifndef LIBTRACE_BASE_WALL_TIME_H
#define LIBTRACE_BASE_WALL_TIME_H

#include <stdbool.h>
#include <stdint.h>

enum wall_time_kind {
    WALL_TIME_NONE,
    WALL_TIME_DATED,  /* counts from 1970 */
    WALL_TIME_OF_DAY, /* counts from some midnight, as a clock on the wall shows it */
};

struct wall_time {
    enum wall_time_kind kind;
    uint64_t nanoseconds;
    bool has_zone; /* a time of day has been turned into UTC; else it is local */
};

/* Takes DATE, TIME, or both with a T or a space between them. DATE is YYYY-MM-DD. TIME is
 * HH:MM[:SS[.FRACTION]], and is local unless Z, +HH[:MM] or -HH[:MM] follows. */
bool wall_time_parse(const char *text, struct wall_time *time);

/* These give nanoseconds since 1970. For a time of day, it is the last one that is not after
 * `moment`, or the first one that is. */
uint64_t wall_time_before(struct wall_time time, uint64_t moment);
uint64_t wall_time_after(struct wall_time time, uint64_t moment);

#endif
