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

bool run_rows_finish(const struct run_rows *runs, tbt_grouping grouping, struct aggregator *stacks)
{
    struct catalog *catalog = stacks->sites.catalog;
    for (uint32_t id = 1; id < runs->of_event.count; id++) {
        const struct row *sums = &runs->of_event.items[id];
        if (!sums->samples && !sums->self)
            continue;
        const struct event *event = catalog_event(catalog, id);
        const struct run *run = catalog_run(catalog, event->run);
        struct call_site key = {.event = event->name};
        key.place = grouping == TBT_BY_RUN ? run->id : ABSENT;
        if (grouping == TBT_BY_HOST)
            key.label = catalog_intern(catalog, run_bytes(catalog, event->run, PROPERTY_HOST));
        struct row *row = aggregator_row(stacks, &key);
        if (!row)
            return false;
        row->samples += sums->samples;
        row->self += sums->self;
        row->total += sums->self;
        if (grouping == TBT_BY_RUN && !row->label)
            row->label = run->input_name;
    }
    return true;
}
