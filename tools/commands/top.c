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
    const char *weight_key; /* of the first column, which the bars show */
    const char *other_key;
    const char *heading; /* of the names */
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

static uint64_t size_at(const tbt_report *row, const char *key)
{
    double weight = real_at(row, key);
    return weight < 0 ? (uint64_t)-weight : number_at(row, key);
}

static bool shows_calls(const struct request *request)
{
    return request->callers || request->callees;
}

static bool goes_by_total(const struct request *request)
{
    return request->sort ? strcmp(request->sort, "total") == 0 : shows_calls(request);
}

static const char *heading_of(const struct request *request, bool has_spans)
{
    static const char *const headings[] = {
        [TBT_BY_NOTHING] = "function", [TBT_BY_FUNCTION] = "function", [TBT_BY_MODULE] = "module",
        [TBT_BY_PROCESS] = "process",  [TBT_BY_THREAD] = "thread",     [TBT_BY_CPU] = "cpu",
        [TBT_BY_ADDRESS] = "address",  [TBT_BY_LINE] = "line",         [TBT_BY_HOST] = "host",
        [TBT_BY_RUN] = "run",
    };
    if (shows_calls(request))
        return request->callers ? "caller" : "callee";
    return has_spans && request->by <= TBT_BY_FUNCTION ? "name" : headings[request->by];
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

static struct table_columns measure(const tbt_report *rows, const struct request *request,
                                    bool has_spans)
{
    const char *key = goes_by_total(request) ? "total" : "self";
    struct table_columns columns = {.bar = BAR_WIDTH,
                                    .samples = strlen("samples"),
                                    .heaviest = size_at(tbt_report_at(rows, 0), key),
                                    .weight_key = key,
                                    .other_key = goes_by_total(request) ? "self" : "total",
                                    .heading = heading_of(request, has_spans),
                                    .has_spans = has_spans};
    for (size_t i = 0; i < tbt_report_count(rows); i++) {
        const tbt_report *row = tbt_report_at(rows, i);
        columns.samples = wider(columns.samples, strlen(say_count(number_at(row, "samples")).text));
        if (has_spans)
            columns.time = wider(columns.time, strlen(say_length(size_at(row, key)).text));
        if (real_at(row, "total") != real_at(row, "self"))
            columns.total = SHARE_WIDTH;
        if (*module_of(row) && request->by != TBT_BY_MODULE)
            columns.module = wider(wider(columns.module, strlen("module")),
                                   strnlen(module_of(row), WIDEST_MODULE));
    }
    if (has_spans && shows_calls(request))
        columns.samples = 0;
    fit_to_terminal(&columns);
    return columns;
}

static void print_heading(const struct table_columns *columns)
{
    printf("\n%*s", SHARE_WIDTH, columns->weight_key);
    if (columns->time)
        printf("  %*s", columns->time, "time");
    if (columns->bar)
        printf("  %*s", columns->bar, "");
    if (columns->total)
        printf("  %*s", columns->total, columns->other_key);
    if (columns->samples)
        printf("  %*s", columns->samples, columns->has_spans ? "spans" : "samples");
    if (columns->module)
        printf("  %-*s", columns->module, "module");
    printf("  %s\n", columns->heading);
}

static void print_row(const tbt_report *row, const struct table_columns *columns,
                      tbt_grouping grouping, double weight)
{
    printf("%*s  ", SHARE_WIDTH, say_share(real_at(row, columns->weight_key), weight).text);
    if (columns->time)
        printf("%*s  ", columns->time, say_length(size_at(row, columns->weight_key)).text);
    if (columns->bar) {
        chart_bar(stdout, size_at(row, columns->weight_key), columns->heaviest, columns->bar);
        printf("  ");
    }
    if (columns->total)
        printf("%*s  ", columns->total, say_share(real_at(row, columns->other_key), weight).text);
    if (columns->samples)
        printf("%*s  ", columns->samples, say_count(number_at(row, "samples")).text);
    if (columns->module)
        printf("%*s  ", columns->module - print_within(stdout, module_of(row), columns->module),
               "");
    bool by_path = grouping == TBT_BY_MODULE && is_known(row, "module");
    const char *name = text_at(row, by_path ? "module" : "name");
    /* A long path gives up its start, so that the file and the line stay in sight. */
    while (is_known(row, "line") && strlen(name) > (size_t)columns->name && strchr(name, '/'))
        name = strchr(name, '/') + 1;
    print_within(stdout, name, columns->name);
    putchar('\n');
}

/* In a difference of two profiles, shares are of all that has changed, up or down. */
static double whole_of(const tbt_report *top)
{
    return real_at(top, is_known(top, "magnitude") ? "magnitude" : "weight");
}

static void print_rows(const tbt_report *top, const struct request *request)
{
    const tbt_report *rows = tbt_report_get(top, "rows");
    double weight = whole_of(top);
    double left = weight;
    struct table_columns columns = measure(rows, request, is_of_spans(top, "event"));
    print_heading(&columns);
    for (size_t i = 0; i < tbt_report_count(rows); i++) {
        print_row(tbt_report_at(rows, i), &columns, request->by, weight);
        left -= (double)size_at(tbt_report_at(rows, i), "self");
    }
    uint64_t hidden = number_at(top, "row_count") - tbt_report_count(rows);
    if (hidden && (goes_by_total(request) || shows_calls(request)))
        printf("%*s  and %s more row%s; -n 0 shows all\n", SHARE_WIDTH, "", say_count(hidden).text,
               plural(hidden));
    else if (hidden)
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

static void print_function(const tbt_report *top, const struct request *request)
{
    const tbt_report *function = tbt_report_get(top, "function");
    print_line(stdout, "%s: %s total, %s self", text_at(function, "name"),
               say_share(real_at(function, "total"), whole_of(top)).text,
               say_share(real_at(function, "self"), whole_of(top)).text);
    if (!number_at(top, "row_count"))
        print_line(stdout, "No stack shows a %s of it.", heading_of(request, false));
}

static void print_top(const struct job *job, const tbt_report *top)
{
    print_text(stdout, "%s: ", text_at(tbt_session_summary(job->session), "file"));
    print_total(top);
    putchar('\n');
    if (shows_calls(job->request))
        print_function(top, job->request);
    if (number_at(top, "row_count"))
        print_rows(top, job->request);
    print_other_events(tbt_report_get(top, "other_events"));
}

static tbt_status top(struct job *job)
{
    const struct request *request = job->request;
    TRY(job_open_damaged(job));
    tbt_report *report;
    size_t rows = request->has_rows ? request->rows : DEFAULT_ROWS;
    tbt_sort sort = goes_by_total(request) ? TBT_SORT_TOTAL : TBT_SORT_SELF;
    if (request->callers)
        TRY(tbt_callers(&job->reader, request->callers, sort, rows, &report));
    else if (request->callees)
        TRY(tbt_callees(&job->reader, request->callees, sort, rows, &report));
    else
        TRY(tbt_top_sorted(&job->reader, request->by, sort, rows, &report));
    return answer_give(job, report, print_top);
}

static tbt_status run(const struct request *request)
{
    if (request->sort && !goes_by_total(request) && strcmp(request->sort, "self") != 0)
        return complain(TBT_BAD_REQUEST, "--sort takes self or total, not '%s'", request->sort);
    if (request->callers && request->callees)
        return complain(TBT_BAD_REQUEST, "give --callers or --callees, not both");
    if (shows_calls(request) && request->by > TBT_BY_FUNCTION)
        return complain(TBT_BAD_REQUEST,
                        "callers and callees are functions; leave out --by, or use --focus");
    return job_run_each(request, top, NULL);
}

const struct command top_command = {
    .name = "top",
    .purpose = "List where the samples fell.",
    .examples = "  tbtool top perf.data                the 20 heaviest functions\n"
                "  tbtool top run.tb --by process\n"
                "  tbtool top run.tb --callers malloc\n"
                "  tbtool top run.tb --pid 4711 --start 10s --end 20s -n 50\n"
                "  tbtool top perf.data --symfs ./target-root --json\n",
    .option_groups = FOR_TOP | FOR_CALLS | FOR_JSON | FOR_SELECTING | FOR_NAMING,
    .run = run,
};
