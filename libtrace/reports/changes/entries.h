/* An entry is what a comparison counts a sample under. Unlike a row of `top`, it leaves out what
 * differs from run to run, such as addresses and pids. */
#ifndef LIBTRACE_REPORTS_CHANGES_ENTRIES_H
#define LIBTRACE_REPORTS_CHANGES_ENTRIES_H

#include <tbtrace/pipeline.h>

#include "libtrace/base/map.h"
#include "libtrace/model/batch.h"

/* The numbers are strings. */
struct compared_entry {
    uint32_t name;     /* for a line, with only the base name of its file */
    uint32_t shown;    /* the name in full */
    uint32_t module;   /* its path */
    uint32_t file;     /* only for a line */
    bool is_of_module; /* it is named after its module, and meets none of another name */
};

struct entries {
    struct catalog *catalog;
    tbt_grouping grouping;
    ARRAY(struct compared_entry) of; /* from 1 */

    /* The rest is private. */
    struct map numbers;
    struct map labels; /* by a function's name */
    struct buffer text;
};

void entries_release(struct entries *entries);

/* These give 0 when out of memory. `run` is the name of the sample's input. */
uint32_t entries_of_frame(struct entries *entries, const tbt_batch *batch,
                          const struct frame *frame);
uint32_t entries_of_task(struct entries *entries, const struct sample *sample, const char *run);

/* A string: the function's name without what changes with each build. All of a module's unnamed
 * code has one label, as its offsets change too. */
uint32_t entries_label(struct entries *entries, uint32_t symbol, uint32_t module);

#endif
