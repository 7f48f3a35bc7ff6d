/* A call counts once for a stack, however often recursion repeats it there, and a function is not
 * its own caller. */
#include "libtrace/reports/calls.h"

#include "libtrace/pipeline/reader.h"
#include "libtrace/stages/matching/census.h"

void calls_release(struct calls *calls)
{
    ARRAY_RELEASE(&calls->rows);
    ARRAY_RELEASE(&calls->is_function);
    ARRAY_RELEASE(&calls->reaches);
    map_release(&calls->totals);
}

/* A name may be given without its parameters. */
static bool names_function(const char *name, const char *function)
{
    size_t length = strlen(function);
    return strncmp(name, function, length) == 0 && (!name[length] || name[length] == '(');
}

static bool judge_new_sites(struct calls *calls, const struct aggregator *stacks)
{
    size_t first = MAX(calls->is_function.count, 1);
    if (!ARRAY_EXTEND_TO(&calls->is_function, stacks->rows.count) ||
        !ARRAY_EXTEND_TO(&calls->rows, stacks->rows.count))
        return false;
    struct buffer name = {0};
    for (size_t id = first; id < stacks->rows.count; id++) {
        name.length = 0;
        rows_put_name(stacks, (uint32_t)id, TBT_BY_FUNCTION, &name);
        calls->is_function.items[id] = names_function(buffer_text(&name), calls->function);
    }
    bool failed = name.failed;
    buffer_release(&name);
    return !failed;
}

static uint32_t site_at(const struct aggregator *stacks, struct span sites, uint32_t index)
{
    return stacks->sites.requests.items[sites.offset + index].id;
}

static struct span sites_of_node(const struct aggregator *stacks, uint32_t node)
{
    return aggregator_sites_of(stacks, stacks->batch->nodes.items[node].frame);
}

static void count_call(struct calls *calls, uint32_t site, const struct weighed_node *end,
                       bool ends_in_callee)
{
    struct row *row = &calls->rows.items[site];
    row->self += ends_in_callee ? end->self : 0;
    if (row->mark == calls->stacks_seen)
        return;
    row->mark = calls->stacks_seen;
    row->total += end->self;
    row->samples += end->samples;
}

static void climb(struct calls *calls, const struct aggregator *stacks, uint32_t leaf)
{
    const bool *is_function = calls->is_function.items;
    uint32_t callee = 0;
    bool ends_in_callee = true;
    calls->stacks_seen++;
    for (uint32_t node = leaf; node; node = batch_caller_of(stacks->batch, node)) {
        struct span sites = sites_of_node(stacks, node);
        for (uint32_t i = 0; i < sites.length; i++) {
            uint32_t caller = site_at(stacks, sites, i);
            if (callee && callee != caller) {
                if (is_function[calls->of_callers ? callee : caller])
                    count_call(calls, calls->of_callers ? caller : callee,
                               &stacks->weighed.items[leaf], ends_in_callee);
                ends_in_callee = false;
            }
            callee = caller;
        }
    }
}

bool calls_add(struct calls *calls, const struct aggregator *stacks, uint32_t event)
{
    const tbt_batch *batch = stacks->batch;
    struct map_entry *total = map_entry(&calls->totals, event, 0);
    if (!total || !judge_new_sites(calls, stacks) ||
        !ARRAY_EXTEND_TO(&calls->reaches, batch->nodes.count))
        return false;
    for (uint32_t node = 0; node < batch->nodes.count; node++) {
        const struct weighed_node *weighed = &stacks->weighed.items[node];
        bool has_samples = weighed->self || weighed->samples;
        if (node ? !weighed->size : !has_samples)
            continue;
        uint32_t caller = batch_caller_of(batch, node);
        bool reaches = caller && calls->reaches.items[caller];
        struct span sites = sites_of_node(stacks, node);
        for (uint32_t i = 0; i < sites.length; i++)
            reaches |= calls->is_function.items[site_at(stacks, sites, i)];
        calls->reaches.items[node] = reaches;
        if (reaches && has_samples) {
            total->value += weighed->self;
            climb(calls, stacks, node);
        }
    }
    return true;
}

static tbt_status refuse_function(const struct calls *calls, const struct aggregator *stacks,
                                  struct row_choice choice, const tbt_reader *reader)
{
    struct catalog *catalog = stacks->sites.catalog;
    struct name_census all = {0};
    struct name_census similar = {0};
    bool has_rows = false;
    for (size_t id = 1; id < stacks->rows.count; id++) {
        const struct call_site *site = &stacks->sites.of.items[id];
        if (site->event != choice.event)
            continue;
        has_rows = true;
        uint64_t weight = weight_magnitude(choice.notation, stacks->rows.items[id].total);
        bool is_similar = strcasestr(catalog_text(catalog, site->label), calls->function);
        census_add(is_similar ? &similar : &all, catalog, site->label, weight);
    }
    if (!has_rows)
        return session_fail(reader->session, TBT_BAD_REQUEST,
                            "%s: there is no sample to look for '%s' in", reader->name,
                            calls->function);
    bool has_similar = similar.weights.count > 0;
    const char *list = census_list(has_similar ? &similar : &all, catalog);
    census_release(&all);
    census_release(&similar);
    TRY(session_check(reader->session));
    return session_fail(reader->session, TBT_BAD_REQUEST,
                        "%s: no sample has the function '%s'; %s%s", reader->name, calls->function,
                        has_similar ? "did you mean "
                        : *list     ? "the heaviest are "
                                    : "no function has a name",
                        list);
}

tbt_status calls_report_function(const struct calls *calls, const struct aggregator *stacks,
                                 struct row_choice choice, const tbt_reader *reader,
                                 tbt_report *report)
{
    struct row sums = {0};
    bool is_found = false;
    for (size_t id = 1; id < calls->is_function.count; id++) {
        if (!calls->is_function.items[id] || stacks->sites.of.items[id].event != choice.event)
            continue;
        is_found = true;
        sums.self += stacks->rows.items[id].self;
        sums.samples += stacks->rows.items[id].samples;
    }
    if (!is_found)
        return refuse_function(calls, stacks, choice, reader);
    tbt_report *function = report_object(report, "function");
    report_text(function, "name", calls->function);
    report_integer(function, "samples", sums.samples);
    weight_report(function, "self", choice.notation, sums.self);
    weight_report(function, "total", choice.notation, map_get(&calls->totals, choice.event, 0));
    return TBT_OK;
}
