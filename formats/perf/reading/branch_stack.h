/* The call stacks of `perf record --call-graph lbr`. The processor's branch records list the calls
 * that have not returned, and take the place of the call chain's user part. That part comes from
 * frame pointers, which such programs mostly lack. */
#ifndef FORMATS_PERF_READING_BRANCH_STACK_H
#define FORMATS_PERF_READING_BRANCH_STACK_H

#include "formats/perf/structure/record.h"

static inline bool attr_has_branch_call_stack(const struct perf_attr *attr)
{
    return attr->sample_type & SAMPLE_BRANCH_STACK && attr->branch_type & BRANCH_CALL_STACK;
}

/* Appends, in the buffer's byte order, the entries of the call chain that the sample stands for. */
void branch_stack_put_chain(const struct perf_record *record, struct buffer *out);

#endif
