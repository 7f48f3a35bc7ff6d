/* From sums by event to rows by host or run. */
#include "libtrace/reports/run_rows.h"

bool run_rows_add(struct run_rows *runs, uint32_t event, uint64_t samples, uint64_t weight)
{
    if (!ARRAY_EXTEND_TO(&runs->of_event, (size_t)event + 1))
        return false;
    runs->of_event.items[event].samples += samples;
    runs->of_event.items[event].self += weight;
    return true;
}

struct row *run_row(struct aggregator *stacks, tbt_grouping grouping, uint32_t run, uint32_t event)
{
    struct catalog *catalog = stacks->sites.catalog;
    struct call_site key = {.event = event, .place = ABSENT};
    if (grouping == TBT_BY_RUN)
        key.place = catalog_run(catalog, run)->id;
    else
        key.label = catalog_intern(catalog, run_bytes(catalog, run, PROPERTY_HOST));
    struct row *row = aggregator_row(stacks, &key);
    if (row && grouping == TBT_BY_RUN && !row->label)
        row->label = catalog_run(catalog, run)->input_name;
    return row;
}

bool run_rows_finish(const struct run_rows *runs, tbt_grouping grouping, struct aggregator *stacks)
{
    for (uint32_t id = 1; id < runs->of_event.count; id++) {
        const struct row *sums = &runs->of_event.items[id];
        if (!sums->samples && !sums->self)
            continue;
        const struct event *event = catalog_event(stacks->sites.catalog, id);
        struct row *row = run_row(stacks, grouping, event->run, event->name);
        if (!row)
            return false;
        row->samples += sums->samples;
        row->self += sums->self;
        row->total += sums->self;
    }
    return true;
}
