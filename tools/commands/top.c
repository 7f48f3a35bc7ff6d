/* tbtool top */
#include <string.h>

#include "tools/printing/chart.h"
#include "tools/running/answer.h"

enum {
    DEFAULT_ROWS = 20,
    BAR_WIDTH = 12,
    WIDEST_MODULE = 24,
    MOST_OTHER_EVENTS = 6,
};

/* Widths of 0 are of columns that would say nothing. */
struct table_columns {
    int total;
    int samples;
    int module;
    uint64_t heaviest;
};

static const char *module_of(const tbt_report *row)
{
    const char *path = text_at(row, "module");
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static int wider(int width, size_t length)
{
    return length > (size_t)width ? (int)length : width;
}

static struct table_columns measure(const tbt_report *rows, tbt_grouping grouping)
{
    struct table_columns columns = {.samples = strlen("samples"),
                                    .heaviest = number_at(tbt_report_at(rows, 0), "self")};
    for (size_t i = 0; i < tbt_report_count(rows); i++) {
        const tbt_report *row = tbt_report_at(rows, i);
        columns.samples = wider(columns.samples, strlen(say_count(number_at(row, "samples")).text));
        if (number_at(row, "total") != number_at(row, "self"))
            columns.total = strlen("100.0%");
        if (*module_of(row) && grouping != TBT_BY_MODULE)
            columns.module = wider(wider(columns.module, strlen("module")),
                                   strnlen(module_of(row), WIDEST_MODULE));
    }
    return columns;
}

static void print_heading(const struct table_columns *columns, tbt_grouping grouping)
{
    static const char *const headings[] = {
        [TBT_BY_NOTHING] = "function", [TBT_BY_FUNCTION] = "function", [TBT_BY_MODULE] = "module",
        [TBT_BY_PROCESS] = "process",  [TBT_BY_THREAD] = "thread",     [TBT_BY_CPU] = "cpu",
        [TBT_BY_ADDRESS] = "address",
    };
    printf("\n%6s  %*s", "self", BAR_WIDTH, "");
    if (columns->total)
        printf("  %*s", columns->total, "total");
    printf("  %*s", columns->samples, "samples");
    if (columns->module)
        printf("  %-*s", columns->module, "module");
    printf("  %s\n", headings[grouping]);
}

static void print_row(const tbt_report *row, const struct table_columns *columns,
                      tbt_grouping grouping, uint64_t weight)
{
    printf("%6s  ", say_share(number_at(row, "self"), weight).text);
    chart_bar(stdout, number_at(row, "self"), columns->heaviest, BAR_WIDTH);
    if (columns->total)
        printf("  %*s", columns->total, say_share(number_at(row, "total"), weight).text);
    printf("  %*s", columns->samples, say_count(number_at(row, "samples")).text);
    if (columns->module)
        print_text(stdout, "  %-*s", columns->module, module_of(row));
    bool by_path = grouping == TBT_BY_MODULE && is_known(row, "module");
    print_line(stdout, "  %s", text_at(row, by_path ? "module" : "name"));
}

static void print_rows(const tbt_report *top, tbt_grouping grouping)
{
    const tbt_report *rows = tbt_report_get(top, "rows");
    uint64_t weight = number_at(top, "weight");
    uint64_t left = weight;
    struct table_columns columns = measure(rows, grouping);
    print_heading(&columns, grouping);
    for (size_t i = 0; i < tbt_report_count(rows); i++) {
        print_row(tbt_report_at(rows, i), &columns, grouping, weight);
        left -= number_at(tbt_report_at(rows, i), "self");
    }
    uint64_t hidden = number_at(top, "row_count") - tbt_report_count(rows);
    if (hidden)
        printf("%6s  in %s more row%s; -n 0 shows all\n", say_share(left, weight).text,
               say_count(hidden).text, plural(hidden));
}

static void print_other_events(const tbt_report *events)
{
    size_t count = tbt_report_count(events);
    if (count == 0)
        return;
    printf("\nOther events, for --event:");
    for (size_t i = 0; i < count && i < MOST_OTHER_EVENTS; i++) {
        const tbt_report *event = tbt_report_at(events, i);
        uint64_t samples = number_at(event, "samples");
        print_text(stdout, "%s %s (%s sample%s)", i ? "," : "", text_at(event, "name"),
                   say_count(samples).text, plural(samples));
    }
    if (count > MOST_OTHER_EVENTS)
        printf(" and %zu more", count - MOST_OTHER_EVENTS);
    putchar('\n');
}

static void print_top(const struct job *job, const tbt_report *top)
{
    uint64_t samples = number_at(top, "samples");
    print_text(stdout, "%s: %s sample%s", text_at(tbt_session_summary(job->session), "file"),
               samples ? say_count(samples).text : "no", plural(samples));
    if (is_known(top, "event"))
        print_text(stdout, " of %s", text_at(top, "event"));
    if (number_at(top, "weight") != samples)
        print_text(stdout, ", standing for %s%s", say_weight(top).text,
                   is_known(top, "unit") ? "" : " events");
    putchar('\n');
    if (samples)
        print_rows(top, job->request->by);
    print_other_events(tbt_report_get(top, "other_events"));
}

static tbt_status top(struct job *job)
{
    const struct request *request = job->request;
    TRY(job_open_damaged(job));
    tbt_report *report;
    TRY(tbt_top(&job->reader, request->by, request->has_rows ? request->rows : DEFAULT_ROWS,
                &report));
    return answer_give(job, report, print_top);
}

static tbt_status run(const struct request *request)
{
    return job_run_each(request, top, NULL);
}

const struct command top_command = {
    .name = "top",
    .purpose = "List where the samples fell.",
    .examples = "  tbtool top perf.data                the 20 heaviest functions\n"
                "  tbtool top run.tb --by process\n"
                "  tbtool top run.tb --pid 4711 --start 10s --end 20s -n 50\n"
                "  tbtool top perf.data --symfs ./target-root --json\n",
    .option_groups = FOR_TOP | FOR_JSON | FOR_SELECTING | FOR_NAMING,
    .run = run,
};
