/* The groups that get parts of their own: an event, a process, a thread or a CPU. */
#ifndef LIBTRACE_STAGES_SPLIT_GROUPS_H
#define LIBTRACE_STAGES_SPLIT_GROUPS_H

#include "libtrace/pipeline/reader.h"

/* The sample's pid, tid or CPU. */
uint32_t group_id(tbt_grouping grouping, const struct sample *sample);

/* The entry of the sample's group, made if there is none; NULL when out of memory. */
struct map_entry *group_entry(struct map *groups, const struct catalog *catalog,
                              tbt_grouping grouping, const struct sample *sample);

/* A string: what the names of the group's parts start with. */
uint32_t group_label(const tbt_reader *reader, tbt_grouping grouping, const struct sample *sample);

#endif
