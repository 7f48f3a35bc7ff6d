/* The public functions that compare runs. */
#include <inttypes.h>
#include <math.h>

#include "libtrace/io/directory.h"
#include "libtrace/model/label.h"
#include "libtrace/pipeline/format.h"
#include "libtrace/reports/changes/graph.h"
#include "libtrace/reports/changes/reruns.h"
#include "libtrace/reports/rows.h"
#include "libtrace/session/scope.h"

struct tbt_comparison {
    struct ledger ledger;
    struct compared_measure measure;
    struct change_rows rows;
    const char *sides[2]; /* their paths */
    uint64_t passed_over;
};

struct ranked_change {
    const struct change_row *row;
    const char *name;
    const char *module;
    bool goes_first;
};

static tbt_status count_run(tbt_comparison *comparison, tbt_session *scope,
                            const char *const *paths, size_t count, bool is_after)
{
    uint64_t damaged_places = scope->totals.damaged_places;
    const char *name = count == 1 ? paths[0] : comparison->sides[is_after];
    tbt_reader *reader;
    TRY(count == 1 ? tbt_reader_open(scope, name, &reader)
                   : tbt_reader_open_merged(scope, paths, count, &reader));
    name = strcmp(name, "-") == 0 ? "standard input" : name;
    tbt_status status = ledger_take(&comparison->ledger, &reader, name, is_after);
    tbt_reader_free(reader);
    if (status == TBT_OK && scope->totals.damaged_places > damaged_places)
        session_warn(scope,
                     "%s is damaged, and what it has lost counts as a change; 'tbtool verify' says "
                     "where",
                     name);
    return status;
}

static tbt_status count_side(tbt_comparison *comparison, tbt_session *scope, bool is_after)
{
    struct reruns reruns = {0};
    tbt_status status = reruns_find(scope, comparison->sides[is_after], &reruns);
    if (reruns.passed_over) {
        comparison->passed_over += reruns.passed_over;
        report_integer(scope->summary, "passed_over", comparison->passed_over);
        session_note(scope, "%s: passed over %" PRIu64 " file%s without a recording",
                     comparison->sides[is_after], reruns.passed_over,
                     reruns.passed_over == 1 ? "" : "s");
    }
    ARRAY_EACH(run, &reruns.runs) {
        if (status == TBT_OK)
            status = count_run(comparison, scope, reruns.paths.items + run->offset, run->length,
                               is_after);
    }
    reruns_release(&reruns);
    return status;
}

static bool has_only_unknown(const struct ledger *ledger, const struct ledger_run *run)
{
    uint32_t unknown = catalog_intern_text(ledger->entries.catalog, UNKNOWN_LABEL);
    ARRAY_EACH(cell, &run->cells) {
        if (ledger->entries.of.items[cell->entry].name != unknown)
            return false;
    }
    return true;
}

static void warn_of_renaming(const tbt_comparison *comparison)
{
    tbt_session *session = comparison->ledger.session;
    uint32_t gone = 0;
    uint32_t come = 0;
    ARRAY_EACH(row, &comparison->rows.of) {
        if (!row->is_of_module || !row->is_significant)
            continue;
        gone = row->after > 0 ? gone : row->module;
        come = row->before > 0 ? come : row->module;
    }
    const char *old_name = path_base_name(catalog_text(session->catalog, gone));
    const char *new_name = path_base_name(catalog_text(session->catalog, come));
    if (gone && come && strcmp(old_name, new_name) != 0)
        session_warn(session,
                     "%s has gone and %s has come; if they are two builds of one program, give "
                     "them the same file name, since modules and unnamed code meet only by that",
                     old_name, new_name);
}

static tbt_status compare(tbt_comparison *comparison)
{
    struct ledger *ledger = &comparison->ledger;
    /* The runs are read with all their events, since each may call the selected one otherwise. */
    tbt_session *scope;
    TRY(scope_open(ledger->session, SCOPE_ATTEMPT, &scope));
    scope->settings.selection.events.count = 0;
    tbt_status status = count_side(comparison, scope, false);
    if (status == TBT_OK)
        status = count_side(comparison, scope, true);
    if (status != TBT_OK)
        return session_fail(ledger->session, status, "%s", scope->error);

    TRY(ledger_choose_event(ledger, &comparison->measure));
    ARRAY_EACH(run, &ledger->runs) {
        if (has_only_unknown(ledger, run))
            session_warn(ledger->session, "all of %s falls under %s; try another --by", run->name,
                         UNKNOWN_LABEL);
    }
    if (!change_rows_make(&comparison->rows, ledger))
        return session_out_of_memory(ledger->session);
    warn_of_renaming(comparison);
    return session_check(ledger->session);
}

tbt_status tbt_compare(tbt_session *session, const char *before, const char *after,
                       tbt_grouping grouping, bool keeps_stacks, tbt_comparison **comparison)
{
    *comparison = NULL;
    TRY(session_check(session));
    grouping = grouping == TBT_BY_NOTHING ? TBT_BY_FUNCTION : grouping;
    if (!grouping_makes_rows(grouping))
        return session_fail(session, TBT_BAD_REQUEST,
                            "diff goes by function, line, module, process, thread, cpu, address, "
                            "host or run; --event chooses the event");
    if (strcmp(before, "-") == 0 && strcmp(after, "-") == 0)
        return session_fail(session, TBT_BAD_REQUEST,
                            "only one side can be standard input; name a file for the other");
    tbt_comparison *made = calloc(1, sizeof *made);
    if (!made)
        return session_out_of_memory(session);
    made->ledger = (struct ledger){.session = session,
                                   .entries = {.catalog = session->catalog, .grouping = grouping},
                                   .keeps_stacks = keeps_stacks};
    made->sides[false] = catalog_keep_text(session->catalog, before);
    made->sides[true] = catalog_keep_text(session->catalog, after);
    tbt_status status = compare(made);
    if (status == TBT_OK)
        *comparison = made;
    else
        tbt_comparison_free(made);
    return status;
}

void tbt_comparison_free(tbt_comparison *comparison)
{
    if (!comparison)
        return;
    ledger_release(&comparison->ledger);
    change_rows_release(&comparison->rows);
    free(comparison);
}

static int compare_changes(const void *left, const void *right)
{
    const struct ranked_change *one = left;
    const struct ranked_change *other = right;
    int order = COMPARE(other->goes_first, one->goes_first);
    order = order ? order
                  : COMPARE(fabs(other->row->after - other->row->before),
                            fabs(one->row->after - one->row->before));
    order = order ? order : COMPARE(other->row->after, one->row->after);
    order = order ? order : strcmp(one->name, other->name);
    return order ? order : strcmp(one->module, other->module);
}

static void report_weight(tbt_report *parent, const char *key, double weight)
{
    report_integer(parent, key, weight < 0x1p64 ? (uint64_t)round(weight) : UINT64_MAX);
}

static void report_change(const tbt_comparison *comparison, const struct ranked_change *ranked,
                          tbt_report *entry)
{
    const struct change_row *row = ranked->row;
    report_text(entry, "name", ranked->name);
    report_text(entry, "module", ranked->module);
    report_weight(entry, "before", row->before);
    report_weight(entry, "after", row->after);
    report_real(entry, "change", 100 * (row->after - row->before) / comparison->rows.before);
    report_boolean(entry, "significant", row->is_significant);
}

static void report_changes(const tbt_comparison *comparison, const struct ranked_change *ranking,
                           size_t limit, tbt_report *report)
{
    const struct change_rows *rows = &comparison->rows;
    const struct catalog *catalog = comparison->ledger.entries.catalog;
    report_text(report, "event", catalog_text(catalog, comparison->measure.name));
    report_weight(report, "before", rows->before);
    report_weight(report, "after", rows->after);
    report_text(report, "unit", comparison->measure.unit);
    if (comparison->measure.decimals)
        report_integer(report, "decimals", comparison->measure.decimals);
    report_integer(report, "runs_before", rows->runs[false]);
    report_integer(report, "runs_after", rows->runs[true]);

    tbt_report *list = report_list(report, "rows");
    const struct ranked_change *grown = NULL;
    size_t significant = 0;
    for (size_t i = 0; i < rows->of.count; i++) {
        const struct change_row *row = ranking[i].row;
        if (!limit || i < limit)
            report_change(comparison, &ranking[i], report_object(list, NULL));
        significant += row->is_significant;
        if (!grown && row->is_significant && row->after > row->before)
            grown = &ranking[i];
    }
    report_integer(report, "row_count", rows->of.count);
    report_integer(report, "significant_count", significant);
    if (grown)
        report_change(comparison, grown, report_object(report, "largest_growth"));
    else
        report_null(report, "largest_growth");
}

tbt_status tbt_comparison_report(const tbt_comparison *comparison, size_t rows,
                                 bool significant_first, tbt_report **report)
{
    tbt_session *session = comparison->ledger.session;
    size_t count = comparison->rows.of.count;
    *report = NULL;
    struct ranked_change *ranking = calloc(count, sizeof *ranking);
    if (!ranking)
        return session_out_of_memory(session);
    for (size_t i = 0; i < count; i++) {
        const struct change_row *row = &comparison->rows.of.items[i];
        ranking[i] = (struct ranked_change){row, catalog_text(session->catalog, row->name),
                                            catalog_text(session->catalog, row->module),
                                            significant_first && row->is_significant};
    }
    qsort(ranking, count, sizeof *ranking, compare_changes);
    *report = report_new();
    report_changes(comparison, ranking, rows, *report);
    free(ranking);
    if (!report_failed(*report))
        return TBT_OK;
    tbt_report_free(*report);
    *report = NULL;
    return session_out_of_memory(session);
}

static tbt_status draw(const tbt_comparison *comparison, const tbt_format *format,
                       struct change_graph *graph, struct output *output)
{
    tbt_session *session = output->session;
    if (!change_graph_lay_out(graph, &comparison->ledger, &comparison->rows))
        return session_out_of_memory(session);
    TRY(output_compress(output, format->compression, false));
    TRY((format->plain ? format->plain : format)->draw_changes(graph, output));
    TRY(output_commit(output));
    tbt_report *summary = report_object(session->summary, "output");
    report_text(summary, "file", output->name);
    report_text(summary, "format", format->name);
    report_integer(summary, "size", output_size(output));
    return session_check(session);
}

tbt_status tbt_comparison_draw(const tbt_comparison *comparison, const tbt_format *format,
                               const char *path)
{
    tbt_session *session = comparison->ledger.session;
    if (!format || !(format->plain ? format->plain : format)->draw_changes)
        return session_fail(session, TBT_BAD_REQUEST, "%s: a comparison can only be drawn as svg",
                            path);
    if (!comparison->ledger.keeps_stacks)
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: a comparison can be drawn only if it has kept its stacks", path);
    struct output *output;
    TRY(output_open(session, path, false, &output));
    output_disown(output);
    struct change_graph graph = {.measure = comparison->measure,
                                 .before = comparison->sides[false],
                                 .after = comparison->sides[true]};
    tbt_status status = draw(comparison, format, &graph, output);
    ARRAY_RELEASE(&graph.frames);
    output_free(output);
    return status;
}
