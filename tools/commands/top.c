/* tbtool top */
#include <string.h>

#include "tools/printing/chart.h"
#include "tools/running/answer.h"

enum {
    DEFAULT_ROWS = 20,
    BAR_WIDTH = 12,
    WIDEST_MODULE = 24,
    NARROWEST_NAME = 24,
    SHARE_WIDTH = 6,
    MOST_OTHER_EVENTS = 6,
};

/* Widths of 0 are of columns that would say nothing. */
struct table_columns {
    int time;
    int bar;
    int total;
    int samples;
    int module;
    int name;
    uint64_t heaviest;
    bool has_spans;
};

/* Whether the report, or one of its other events, counts a timeline's spans rather than samples. */
static bool is_of_spans(const tbt_report *report, const char *event_key)
{
    return strcmp(text_at(report, event_key), "span") == 0;
}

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

static uint64_t size_of_self(const tbt_report *row)
{
    double self = real_at(row, "self");
    return self < 0 ? (uint64_t)-self : number_at(row, "self");
}

static int width_left_for_name(const struct table_columns *columns)
{
    const int widths[] = {SHARE_WIDTH,    columns->time,    columns->bar,
                          columns->total, columns->samples, columns->module};
    int left = terminal_columns();
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        left -= widths[i] ? widths[i] + 2 : 0;
    return left;
}

/* On a narrow terminal the bar gives way to the name, and then the module. */
static void fit_to_terminal(struct table_columns *columns)
{
    if (width_left_for_name(columns) < NARROWEST_NAME)
        columns->bar = 0;
    if (width_left_for_name(columns) < NARROWEST_NAME)
        columns->module = 0;
    columns->name = width_left_for_name(columns);
}

static struct table_columns measure(const tbt_report *rows, tbt_grouping grouping, bool has_spans)
{
    struct table_columns columns = {.bar = BAR_WIDTH,
                                    .samples = strlen("samples"),
                                    .heaviest = size_of_self(tbt_report_at(rows, 0)),
                                    .has_spans = has_spans};
    for (size_t i = 0; i < tbt_report_count(rows); i++) {
        const tbt_report *row = tbt_report_at(rows, i);
        columns.samples = wider(columns.samples, strlen(say_count(number_at(row, "samples")).text));
        if (has_spans)
            columns.time = wider(columns.time, strlen(say_length(size_of_self(row)).text));
        if (real_at(row, "total") != real_at(row, "self"))
            columns.total = SHARE_WIDTH;
        if (*module_of(row) && grouping != TBT_BY_MODULE)
            columns.module = wider(wider(columns.module, strlen("module")),
                                   strnlen(module_of(row), WIDEST_MODULE));
    }
    fit_to_terminal(&columns);
    return columns;
}

static void print_heading(const struct table_columns *columns, tbt_grouping grouping)
{
    static const char *const headings[] = {
        [TBT_BY_NOTHING] = "function", [TBT_BY_FUNCTION] = "function", [TBT_BY_MODULE] = "module",
        [TBT_BY_PROCESS] = "process",  [TBT_BY_THREAD] = "thread",     [TBT_BY_CPU] = "cpu",
        [TBT_BY_ADDRESS] = "address",
    };
    printf("\n%*s", SHARE_WIDTH, "self");
    if (columns->time)
        printf("  %*s", columns->time, "time");
    if (columns->bar)
        printf("  %*s", columns->bar, "");
    if (columns->total)
        printf("  %*s", columns->total, "total");
    printf("  %*s", columns->samples, columns->has_spans ? "spans" : "samples");
    if (columns->module)
        printf("  %-*s", columns->module, "module");
    bool has_names = columns->has_spans && grouping <= TBT_BY_FUNCTION;
    printf("  %s\n", has_names ? "name" : headings[grouping]);
}

static void print_row(const tbt_report *row, const struct table_columns *columns,
                      tbt_grouping grouping, double weight)
{
    printf("%*s  ", SHARE_WIDTH, say_share(real_at(row, "self"), weight).text);
    if (columns->time)
        printf("%*s  ", columns->time, say_length(size_of_self(row)).text);
    if (columns->bar) {
        chart_bar(stdout, size_of_self(row), columns->heaviest, columns->bar);
        printf("  ");
    }
    if (columns->total)
        printf("%*s  ", columns->total, say_share(real_at(row, "total"), weight).text);
    printf("%*s  ", columns->samples, say_count(number_at(row, "samples")).text);
    if (columns->module)
        printf("%*s  ", columns->module - print_within(stdout, module_of(row), columns->module),
               "");
    bool by_path = grouping == TBT_BY_MODULE && is_known(row, "module");
    print_within(stdout, text_at(row, by_path ? "module" : "name"), columns->name);
    putchar('\n');
}

/* In a difference of two profiles, shares are of all that has changed, up or down. */
static void print_rows(const tbt_report *top, tbt_grouping grouping)
{
    const tbt_report *rows = tbt_report_get(top, "rows");
    double weight = real_at(top, is_known(top, "magnitude") ? "magnitude" : "weight");
    double left = weight;
    struct table_columns columns = measure(rows, grouping, is_of_spans(top, "event"));
    print_heading(&columns, grouping);
    for (size_t i = 0; i < tbt_report_count(rows); i++) {
        print_row(tbt_report_at(rows, i), &columns, grouping, weight);
        left -= (double)size_of_self(tbt_report_at(rows, i));
    }
    uint64_t hidden = number_at(top, "row_count") - tbt_report_count(rows);
    if (hidden)
        printf("%*s  in %s more row%s; -n 0 shows all\n", SHARE_WIDTH,
               say_share(left > 0 ? left : 0, weight).text, say_count(hidden).text, plural(hidden));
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
        print_text(stdout, "%s %s (%s %s%s)", i ? "," : "", text_at(event, "name"),
                   say_count(samples).text, is_of_spans(event, "name") ? "span" : "sample",
                   plural(samples));
    }
    if (count > MOST_OTHER_EVENTS)
        printf(" and %zu more", count - MOST_OTHER_EVENTS);
    putchar('\n');
}

static void print_total(const tbt_report *top)
{
    uint64_t samples = number_at(top, "samples");
    printf("%s %s%s", samples ? say_count(samples).text : "no",
           is_of_spans(top, "event") ? "span" : "sample", plural(samples));
    if (is_of_spans(top, "event")) {
        print_text(stdout, ", covering %s of their threads' time", say_weight(top).text);
        return;
    }
    if (is_known(top, "event"))
        print_text(stdout, " of %s", text_at(top, "event"));
    if (real_at(top, "weight") != (double)samples || is_known(top, "decimals"))
        print_text(stdout, ", standing for %s%s", say_weight(top).text,
                   is_known(top, "unit") ? "" : " events");
}

static void print_top(const struct job *job, const tbt_report *top)
{
    print_text(stdout, "%s: ", text_at(tbt_session_summary(job->session), "file"));
    print_total(top);
    putchar('\n');
    if (number_at(top, "samples"))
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
