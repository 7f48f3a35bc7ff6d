/* The text of /proc/PID/maps with which gperftools ends its profiles. */
#ifndef LIBTRACE_PIPELINE_MEMORY_MAP_H
#define LIBTRACE_PIPELINE_MEMORY_MAP_H

#include "libtrace/model/batch.h"

/* Zero it before first use. */
struct memory_map {
    ARRAY(struct mapping) mappings;
    uint32_t build; /* string: what "$build" stands for in a path */
};

/* Passes over a line that is no mapping of code. False when out of memory. */
bool memory_map_take_line(struct memory_map *map, struct catalog *catalog, struct bytes text);

/* Call it after the last line. */
void memory_map_sort(struct memory_map *map);

/* The batch's number for the mapping that holds the address, or 0. */
uint32_t memory_map_find(const struct memory_map *map, tbt_batch *batch, uint32_t run,
                         uint64_t address);

void memory_map_release(struct memory_map *map);

#endif
