/* What the parts of the writer share. A run that came from a Firefox profile is a carrier: it
 * brings the categories, libraries and markers that others lack. */
#ifndef FORMATS_FIREFOX_WRITING_STATE_H
#define FORMATS_FIREFOX_WRITING_STATE_H

#include "formats/firefox/structure/carried.h"
#include "libtrace/io/value_spool.h"
#include "libtrace/reports/track_writer.h"

/* Each track has tables of its own, which number from 0 what it uses of the whole stream's. */
struct subset {
    ARRAY(uint32_t) members;
    ARRAY(uint32_t) numbers; /* 1 + the place among the members, or 0 */
};

/* The markers of one thread, each as a blob. */
struct marker_list {
    uint64_t thread; /* the number of its note */
    uint64_t count;
    uint32_t run;
    bool is_written;
    ARRAY(uint64_t) stored; /* places in the spool */
    struct buffer held;
};

struct firefox_writer {
    struct track_writer base;
    struct subset stacks;    /* nodes */
    struct subset frames;    /* sites */
    struct subset functions; /* sites, each the first of its function */
    struct subset resources; /* likewise */
    struct subset natives;   /* likewise */
    struct subset strings;
    struct map firsts;                /* those sites, by what tells them apart */
    ARRAY(struct frame_style) styles; /* by mapping of the sites, in the output's numbers */
    ARRAY(uint32_t) path;
    ARRAY(uint32_t) stack_styles; /* by row: the site whose category it has */
    uint64_t interval;
    uint64_t clock; /* the last point's time, from the origin */
    uint64_t origin;
    int64_t bias;
    uint64_t cpu_unit;
    bool is_duration;

    struct subset carriers; /* runs */
    struct map numbers;     /* of the output's categories and libraries, by a carrier's own */
    struct map string_fields;
    uint32_t default_category;
    uint32_t user_category; /* the kernel's is the next */

    ARRAY(struct marker_list) marker_lists;
    struct map marker_numbers; /* by recording and thread: 1 + the place in the lists */
    struct value_spool markers;
    size_t held_markers; /* bytes */
    tbt_batch *causes;
};

static inline struct buffer *out_of(const struct firefox_writer *firefox)
{
    return &firefox->base.base.output->pending;
}

static inline struct catalog *catalog_of(const struct firefox_writer *firefox)
{
    return firefox->base.tree.sites.catalog;
}

/* Gives the member's place. */
uint32_t subset_add(struct firefox_writer *firefox, struct subset *subset, uint32_t member);
void subset_release(struct subset *subset);

/* Each appends the number that its argument has in the thread's table, or null for 0. */
void firefox_put_string(struct firefox_writer *firefox, uint32_t string);
void firefox_put_stack(struct firefox_writer *firefox, uint32_t node);

/* Writes the tables of all that the thread has used, and forgets that. */
TBT_MUST_CHECK tbt_status firefox_put_tables(struct firefox_writer *firefox);

/* Writes all that comes before the first thread. */
void firefox_put_header(struct firefox_writer *firefox);

/* The output's number for a carrier's category, or for a library's note; NO_INDEX if unknown. */
uint32_t firefox_category(const struct firefox_writer *firefox, uint32_t run, uint32_t category);
uint32_t firefox_library(const struct firefox_writer *firefox, uint32_t run, uint32_t note);

void firefox_hold_marker(struct firefox_writer *firefox, uint32_t run, struct bytes source);

/* NULL if the thread has none. */
struct marker_list *firefox_markers_of(struct firefox_writer *firefox, uint32_t run,
                                       uint64_t thread);

/* `list` may be NULL. */
TBT_MUST_CHECK tbt_status firefox_put_markers(struct firefox_writer *firefox,
                                              struct marker_list *list);

#endif
