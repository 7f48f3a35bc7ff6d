/* A run's wall clock and duration. */
#include "libtrace/model/run_time.h"

bool run_wall_offset(const struct catalog *catalog, uint32_t run, uint64_t *offset)
{
    *offset = run_number(catalog, run, PROPERTY_WALL_OFFSET);
    return run_bytes(catalog, run, PROPERTY_WALL_OFFSET).length > 0;
}

struct time_range run_wall_range(const struct catalog *catalog, uint32_t run,
                                 struct time_range samples)
{
    uint64_t offset = run_number(catalog, run, PROPERTY_WALL_OFFSET);
    if (samples.first != ABSENT && run_bytes(catalog, run, PROPERTY_WALL_OFFSET).length)
        return (struct time_range){samples.first + offset, samples.last + offset};
    return (struct time_range){run_number(catalog, run, PROPERTY_WALL_START),
                               run_number(catalog, run, PROPERTY_WALL_END)};
}

uint64_t run_duration(const struct catalog *catalog, uint32_t run, struct time_range samples)
{
    if (samples.first != ABSENT)
        return samples.last - samples.first;
    struct time_range wall = run_wall_range(catalog, run, samples);
    return wall.first && wall.last > wall.first ? wall.last - wall.first
                                                : run_number(catalog, run, PROPERTY_DURATION);
}
