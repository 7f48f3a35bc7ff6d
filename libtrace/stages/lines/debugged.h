/* The modules whose debug information a run has needed so far, each under a number from 1. */
#ifndef LIBTRACE_STAGES_LINES_DEBUGGED_H
#define LIBTRACE_STAGES_LINES_DEBUGGED_H

#include "libtrace/base/workers.h"
#include "libtrace/pipeline/reader.h"
#include "libtrace/stages/lines/debug_info.h"

struct debugged_module {
    struct debug_info *info;    /* NULL while it is closed */
    struct offset_list offsets; /* of its frames, while it is fresh */
    uint64_t last_batch;
    uint64_t samples; /* that fell in it */
    uint32_t module;
    bool has_none;
    bool is_met;
    bool is_fresh; /* met, but not yet settled */
};

struct debugged_modules {
    tbt_reader base;
    struct locator locator;
    ARRAY(struct debugged_module) of;
    struct map numbers;
    uint64_t batches;
    uint64_t open_bytes;
    struct workers *workers;
    ARRAY(uint32_t) fresh;
    ARRAY(uint32_t) of_mapping; /* for the batch that is being met */
};

/* Changes no batch, and has other threads start to read what each needs of modules that are new.
 * The stage owns `*modules`. */
TBT_MUST_CHECK tbt_status stage_debugged(tbt_reader **reader, struct debugged_modules **modules);

/* Waits for those threads. While any module is fresh, this must come before the calls below. */
void debugged_settle(struct debugged_modules *modules);

/* 0 when out of memory. */
uint32_t debugged_number(struct debugged_modules *modules, const struct mapping *mapping);

/* NULL if the module has none that can be used. */
struct debug_info *debugged_open(struct debugged_modules *modules, uint32_t number,
                                 const struct mapping *mapping);

/* Counts a batch as done, and may close modules that have long been idle. */
void debugged_end_batch(struct debugged_modules *modules);

#endif
