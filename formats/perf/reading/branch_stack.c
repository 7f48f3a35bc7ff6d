/* From branch records to a call chain. */
#include "formats/perf/reading/branch_stack.h"

#include "libtrace/model/items.h"

/* The branches, latest first: each is its source, its target and a word of flags. */
static struct cursor branches_of(const struct perf_record *record, enum byte_order order)
{
    const struct perf_attr *attr = &record->event->attr;
    struct cursor cursor = cursor_over(record->sample.middle, order);
    if (attr->sample_type & SAMPLE_RAW)
        cursor_skip(&cursor, cursor_u32(&cursor));
    cursor_skip(&cursor, attr->branch_type & BRANCH_HARDWARE_INDEX ? 2 * WORD : WORD);
    return cursor_over(cursor_rest(&cursor), order);
}

void branch_stack_put_chain(const struct perf_record *record, struct buffer *out)
{
    struct cursor chain = cursor_over(record->sample.chain, out->order);
    for (uint64_t entry; cursor_left(&chain) && (entry = cursor_u64(&chain)) != CONTEXT_USER;)
        buffer_put_u64(out, entry);

    /* The innermost user frame is where the program was; failing that, where its last call went. */
    struct cursor branches = branches_of(record, out->order);
    struct cursor latest = branches;
    cursor_skip(&latest, WORD);
    bool is_in_user = (record->misc & MISC_MODE_MASK) == MODE_USER;
    uint64_t innermost = cursor_left(&chain) ? cursor_u64(&chain)
                         : is_in_user        ? record->sample.ip
                                             : cursor_u64(&latest);
    if (innermost == 0)
        return;
    buffer_put_u64(out, CONTEXT_USER);
    buffer_put_u64(out, innermost);
    while (cursor_left(&branches)) {
        buffer_put_u64(out, cursor_u64(&branches));
        cursor_skip(&branches, BRANCH_ENTRY_SIZE - WORD);
    }
}
