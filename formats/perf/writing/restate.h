/* Makes the MMAP, COMM and FORK records that samples need, where the recorded ones are not at hand:
 * in a part of a run, after a gap, or for another recorder's run. Each is dated at its first use.
 */
#ifndef FORMATS_PERF_WRITING_RESTATE_H
#define FORMATS_PERF_WRITING_RESTATE_H

#include "formats/perf/structure/record.h"
#include "formats/perf/writing/told_mappings.h"

/* What perf has been told. Set the first three fields, and zero the rest. */
struct restater {
    const struct catalog *catalog;
    const struct perf_layout *layout;
    struct buffer *out; /* also gets any failure */
    struct told_mappings mappings;
    struct map names; /* by tid: its name, since when that is known, and its life */
};

void restater_release(struct restater *restater);

/* Each does nothing if perf knows as much by `time`. */
void restate_mapping(struct restater *restater, const struct mapping *mapping, uint64_t time);
void restate_name(struct restater *restater, uint32_t pid, uint32_t tid, uint32_t name,
                  uint64_t time);

/* Tells of a fork if the sample's pid or tid, as it is written, has passed to another task. */
void restate_owner(struct restater *restater, const struct sample *sample);

/* Takes note of a recorded context record that is written as it is. */
void restater_notice(struct restater *restater, const struct record *record);

#endif
