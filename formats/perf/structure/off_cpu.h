/* The samples of `perf record --off-cpu`, whose weight is the time that a thread slept.
 *
 * A BPF program writes them while another task runs. So where the event has a RAW field, that holds
 * the sleeper's pid, tid, period and call chain, and the sample's own fields are not about it. */
#ifndef FORMATS_PERF_STRUCTURE_OFF_CPU_H
#define FORMATS_PERF_STRUCTURE_OFF_CPU_H

#include "formats/perf/structure/record.h"
#include "libtrace/model/items.h"

struct sleeper {
    uint32_t pid;
    uint32_t tid;
    uint64_t period;
    struct bytes chain;
};

bool off_cpu_is_event(const struct perf_attr *attr, struct bytes name);

/* False unless the sample has a RAW field that tells of a sleeper. */
bool off_cpu_find_sleeper(const struct perf_event *event, const struct perf_sample *sample,
                          enum byte_order order, struct sleeper *sleeper);

/* Brings the RAW field at `position`, which tells of a sleeper, in line with the row. */
void off_cpu_patch_sleeper(struct buffer *out, size_t position, const struct sample *row);

/* The sample's own ip, pid, tid and period, which the row's source bytes keep in the place of a
 * call chain. The second is false if the bytes are not those. */
void off_cpu_put_bystander(const struct perf_sample *sample, struct buffer *out);
bool off_cpu_take_bystander(struct bytes bytes, struct perf_sample *sample);

#endif
