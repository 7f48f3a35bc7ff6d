/* The rows of `top`: what `--by` makes one of, how they rank, and what they are called. */
#ifndef LIBTRACE_REPORTS_ROWS_H
#define LIBTRACE_REPORTS_ROWS_H

#include <tbtrace/pipeline.h>

#include "libtrace/model/weight.h"
#include "libtrace/reports/aggregator.h"

static inline bool grouping_makes_rows(tbt_grouping grouping)
{
    return grouping >= TBT_BY_FUNCTION && grouping <= TBT_BY_RUN && grouping != TBT_BY_EVENT;
}

static inline bool grouping_is_of_frames(tbt_grouping grouping)
{
    return grouping == TBT_BY_FUNCTION || grouping == TBT_BY_MODULE || grouping == TBT_BY_ADDRESS ||
           grouping == TBT_BY_LINE;
}

static inline bool grouping_is_of_runs(tbt_grouping grouping)
{
    return grouping == TBT_BY_HOST || grouping == TBT_BY_RUN;
}

static inline enum site_detail grouping_detail(tbt_grouping grouping)
{
    if (grouping == TBT_BY_MODULE)
        return ROW_MODULE;
    if (grouping == TBT_BY_LINE)
        return ROW_LINE;
    return grouping == TBT_BY_ADDRESS ? ROW_ADDRESS : ROW_FUNCTION;
}

static inline uint32_t grouping_task_name(tbt_grouping grouping, const struct sample *sample)
{
    return grouping == TBT_BY_THREAD ? sample->thread_name : sample->process_name;
}

/* The site of the sample's process, thread or CPU, for no event. Pass `with_pid` where a tid may be
 * unique only within its process. */
static inline struct call_site grouping_task_site(tbt_grouping grouping,
                                                  const struct catalog *catalog,
                                                  const struct sample *sample, bool with_pid)
{
    if (grouping == TBT_BY_CPU)
        return (struct call_site){.task = sample->cpu};
    bool is_thread = grouping == TBT_BY_THREAD;
    struct call_site site = {.task = is_thread ? sample->tid : sample->pid};
    site.place = catalog_run(catalog, catalog_event(catalog, sample->event)->run)->id +
                 (uint64_t)(is_thread ? sample->thread_life : sample->process_life) +
                 (with_pid ? (uint64_t)sample->pid << 32 : 0);
    site.label = site.task == ABSENT_ID ? grouping_task_name(grouping, sample) : 0;
    return site;
}

/* A task's row is called by the latest of its names. */
static inline void grouping_name_task(tbt_grouping grouping, const struct sample *sample,
                                      struct row *row)
{
    uint32_t name = grouping_task_name(grouping, sample);
    if (name && sample->time >= row->mark) {
        row->label = name;
        row->mark = sample->time;
    }
}

struct row_choice {
    tbt_grouping grouping;
    uint32_t event; /* string */
    struct notation notation;
    size_t limit; /* 0 for all */
    bool by_total;
    /* Or NULL. By site: sums to show in place of the rows, of which only those with a mark count.
     */
    const struct row *calls;
};

/* Reports the event's heaviest "rows" and their "row_count"; for a signed event also "magnitude",
 * the sum of all rows without their signs. No site can be looked up afterwards. Running out of
 * memory marks the catalog. */
void rows_report(struct aggregator *stacks, struct row_choice choice, tbt_report *report);

/* Appends what the row of a site is called. */
void rows_put_name(const struct aggregator *stacks, uint32_t site, tbt_grouping grouping,
                   struct buffer *name);

#endif
