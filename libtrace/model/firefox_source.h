/* What stages know of a run that came from the Firefox Profiler. Its markers are native records
 * with a time, and its mappings say more about their frames. doc/tb-format.md has the layouts. */
#ifndef LIBTRACE_MODEL_FIREFOX_SOURCE_H
#define LIBTRACE_MODEL_FIREFOX_SOURCE_H

#include "libtrace/model/batch.h"

#define FIREFOX_FORMAT "firefox"

/* Further flags of a mapping. */
enum {
    /* Its frames' offsets count from the module's first loaded address, and not in the file. */
    MAPPING_RELATIVE = 1 << 2,
    /* The bits from here up number the style of its frames: their category, library and so on. */
    MAPPING_STYLE_SHIFT = 8,
};

static inline uint32_t mapping_style(const struct mapping *mapping)
{
    return mapping->flags >> MAPPING_STYLE_SHIFT;
}

enum marker_phase {
    PHASE_INSTANT,
    PHASE_INTERVAL,
    PHASE_START, /* of an interval, which the next end of that name closes */
    PHASE_END,
};

/* How a marker's source bytes start. */
struct marker_head {
    struct bytes name;
    uint32_t pid;
    uint32_t tid;
    uint32_t phase;
};

static inline bool record_is_marker(const tbt_batch *batch, const struct record *record)
{
    return record->kind == RECORD_NATIVE && record->time != ABSENT &&
           run_is_of(batch->session->catalog, record->run, FIREFOX_FORMAT);
}

static inline struct marker_head marker_take_head(struct cursor *source)
{
    struct marker_head head = {.name = cursor_blob(source)};
    head.pid = (uint32_t)cursor_varint(source);
    head.tid = (uint32_t)cursor_varint(source);
    head.phase = (uint32_t)cursor_varint(source);
    return head;
}

static inline struct marker_head marker_head_of(const tbt_batch *batch, const struct record *record)
{
    struct cursor source = cursor_over(batch_bytes(batch, record->source), ORDER_LITTLE);
    return marker_take_head(&source);
}

#endif
