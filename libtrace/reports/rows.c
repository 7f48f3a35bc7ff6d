/* Ranks and words the rows of `top`. */
#include "libtrace/reports/rows.h"

#include <inttypes.h>

#include "libtrace/base/report.h"
#include "libtrace/io/directory.h"
#include "libtrace/model/label.h"

/* Rows of equal weight go by name, so that their order does not depend on the input's format. */
struct ranked_row {
    const struct call_site *site;
    const struct row *sums;
    const char *name;
    const char *path;
    struct notation notation;
    bool by_total;
};

static int compare_weights(struct notation notation, uint64_t one, uint64_t other)
{
    return COMPARE(weight_magnitude(notation, one), weight_magnitude(notation, other));
}

static int compare_rows(const void *left, const void *right)
{
    const struct ranked_row *one = left;
    const struct ranked_row *other = right;
    int order =
        one->by_total ? compare_weights(one->notation, other->sums->total, one->sums->total) : 0;
    order = order ? order : compare_weights(one->notation, other->sums->self, one->sums->self);
    order = order ? order : compare_weights(one->notation, other->sums->total, one->sums->total);
    order = order ? order : strcmp(one->name, other->name);
    order = order ? order : strcmp(one->path, other->path);
    order = order ? order : COMPARE(one->site->task, other->site->task);
    return order ? order : COMPARE(one->site->place, other->site->place);
}

static void put_place(const struct catalog *catalog, const struct ranked_row *row,
                      tbt_grouping grouping, struct buffer *name)
{
    const char *path = catalog_text(catalog, row->site->path);
    const char *slash = strrchr(path, '/');
    const char *module = slash ? slash + 1 : path;
    if (row->site->label)
        buffer_put(name, catalog_bytes(catalog, row->site->label));
    else if (row->sums->label)
        buffer_printf(name, "%s+0x%" PRIx32, catalog_text(catalog, row->sums->label),
                      row->sums->detail);
    else if (row->site->place != ABSENT)
        buffer_printf(name, "%s%s0x%" PRIx64, module, *module ? "+" : "", row->site->place);
    else if (!*module)
        buffer_put_text(name, UNKNOWN_LABEL);
    else
        buffer_printf(name, grouping == TBT_BY_MODULE || *module == '[' ? "%s" : "[%s]", module);
}

static void put_task(const struct catalog *catalog, const struct ranked_row *row,
                     struct buffer *name)
{
    buffer_put_text(name,
                    row->sums->label ? catalog_text(catalog, row->sums->label) : UNKNOWN_LABEL);
    if (row->site->task != ABSENT_ID)
        buffer_printf(name, " (%" PRIu32 ")", row->site->task);
}

static void put_name(const struct catalog *catalog, const struct ranked_row *row,
                     tbt_grouping grouping, struct buffer *name)
{
    if (grouping == TBT_BY_PROCESS || grouping == TBT_BY_THREAD)
        put_task(catalog, row, name);
    else if (grouping == TBT_BY_LINE && row->site->task)
        buffer_printf(name, "%s:%" PRIu32, catalog_text(catalog, row->site->label),
                      row->site->task);
    else if (grouping == TBT_BY_RUN)
        buffer_printf(name, "%s (%016" PRIx64 ")",
                      path_base_name(catalog_text(catalog, row->sums->label)), row->site->place);
    else if (grouping != TBT_BY_CPU)
        put_place(catalog, row, grouping, name);
    else if (row->site->task == ABSENT_ID)
        buffer_put_text(name, UNKNOWN_LABEL);
    else
        buffer_printf(name, "cpu %" PRIu32, row->site->task);
}

void rows_put_name(const struct aggregator *stacks, uint32_t site, tbt_grouping grouping,
                   struct buffer *name)
{
    struct ranked_row row = {.site = &stacks->sites.of.items[site],
                             .sums = &stacks->rows.items[site]};
    put_name(stacks->sites.catalog, &row, grouping, name);
}

static void report_id(tbt_report *entry, const char *key, uint32_t id)
{
    report_if_known(entry, key, id == ABSENT_ID ? ABSENT : id);
}

static void report_row(const struct catalog *catalog, const struct ranked_row *row,
                       tbt_grouping grouping, const char *name, tbt_report *entry)
{
    report_text(entry, "name", name);
    report_text(entry, "module", catalog_text(catalog, row->site->path));
    report_integer(entry, "samples", row->sums->samples);
    weight_report(entry, "self", row->notation, row->sums->self);
    weight_report(entry, "total", row->notation, row->sums->total);
    if (grouping == TBT_BY_LINE) {
        report_text(entry, "file",
                    row->site->task && row->site->place != ABSENT
                        ? catalog_text(catalog, row->site->label)
                        : NULL);
        report_if_known(entry, "line", row->site->task ? row->site->task : ABSENT);
    }
    if (grouping == TBT_BY_ADDRESS)
        report_if_known(entry, "offset", row->site->place);
    if (grouping == TBT_BY_PROCESS || grouping == TBT_BY_THREAD)
        report_id(entry, "pid", row->sums->detail);
    if (grouping == TBT_BY_THREAD || grouping == TBT_BY_CPU)
        report_id(entry, grouping == TBT_BY_CPU ? "cpu" : "tid", row->site->task);
}

struct best_rows {
    ARRAY(struct ranked_row) of;
    size_t limit;
    bool has_floor; /* the row at limit - 1 is one that others must beat */
};

/* Keeps at most twice the limit, so that a short list of many rows needs no full sort. */
static bool rank(struct best_rows *ranking, struct ranked_row row)
{
    if (ranking->has_floor && compare_rows(&row, &ranking->of.items[ranking->limit - 1]) > 0)
        return true;
    if (!ARRAY_PUSH(&ranking->of, row))
        return false;
    if (ranking->of.count / 2 >= ranking->limit) {
        ARRAY_SORT(&ranking->of, compare_rows);
        ranking->of.count = ranking->limit;
        ranking->has_floor = true;
    }
    return true;
}

void rows_report(struct aggregator *stacks, struct row_choice choice, tbt_report *report)
{
    struct catalog *catalog = stacks->sites.catalog;
    table_release(&stacks->sites.table);
    struct best_rows ranking = {.limit = choice.limit ? choice.limit : SIZE_MAX};
    uint64_t magnitude = 0;
    size_t count = 0;
    for (size_t id = 1; id < stacks->rows.count; id++) {
        const struct call_site *site = &stacks->sites.of.items[id];
        if (site->event == choice.event)
            magnitude += weight_magnitude(choice.notation, stacks->rows.items[id].self);
        const struct row *sums = choice.calls ? &choice.calls[id] : &stacks->rows.items[id];
        if (site->event != choice.event || (choice.calls && !sums->mark))
            continue;
        count++;
        struct ranked_row ranked = {site,
                                    sums,
                                    catalog_text(catalog, site->label),
                                    catalog_text(catalog, site->path),
                                    choice.notation,
                                    choice.by_total};
        catalog->failed |= !rank(&ranking, ranked);
    }
    ARRAY_SORT(&ranking.of, compare_rows);
    ranking.of.count = MIN(ranking.of.count, ranking.limit);

    tbt_report *list = report_list(report, "rows");
    struct buffer name = {0};
    ARRAY_EACH(ranked, &ranking.of) {
        name.length = 0;
        put_name(catalog, ranked, choice.grouping, &name);
        report_row(catalog, ranked, choice.grouping, buffer_text(&name), report_object(list, NULL));
    }
    catalog->failed |= name.failed;
    buffer_release(&name);
    ARRAY_RELEASE(&ranking.of);
    report_integer(report, "row_count", count);
    if (choice.notation.is_signed)
        report_integer(report, "magnitude", magnitude);
}
