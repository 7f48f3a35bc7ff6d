/* tbtool diff */
#include <string.h>

#include "tools/printing/chart.h"
#include "tools/printing/damage.h"
#include "tools/printing/progress.h"
#include "tools/running/job.h"

enum {
    DEFAULT_ROWS = 20,
    CHANGE_WIDTH = 8,
    WIDEST_MODULE = 24,
    NARROWEST_NAME = 24,
};

/* A width of 0 is of a column that would say nothing, or has no room. */
struct change_columns {
    int weight;
    int module;
    int name;
};

static const char *module_of(const tbt_report *row)
{
    const char *path = text_at(row, "module");
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static struct words say_side(const tbt_report *diff, const tbt_report *row, const char *side)
{
    uint64_t weight = number_at(row, side);
    if (strcmp(text_at(diff, "unit"), "nanoseconds") == 0)
        return say_length(weight);
    struct words words = say_count(weight);
    double one = 1;
    for (uint64_t i = 0; i < number_at(diff, "decimals"); i++)
        one *= 10;
    if (is_known(diff, "decimals"))
        snprintf(words.text, sizeof words.text, "%.15g", (double)weight / one);
    return words;
}

static int wider(int width, size_t length)
{
    return length > (size_t)width ? (int)length : width;
}

static struct change_columns measure(const tbt_report *diff, tbt_grouping grouping)
{
    struct change_columns columns = {.weight = strlen("before")};
    const tbt_report *rows = tbt_report_get(diff, "rows");
    for (size_t i = 0; i < tbt_report_count(rows); i++) {
        const tbt_report *row = tbt_report_at(rows, i);
        columns.weight = wider(columns.weight, strlen(say_side(diff, row, "before").text));
        columns.weight = wider(columns.weight, strlen(say_side(diff, row, "after").text));
        if (*module_of(row) && grouping != TBT_BY_MODULE)
            columns.module = wider(wider(columns.module, strlen("module")),
                                   strnlen(module_of(row), WIDEST_MODULE));
    }
    int left = terminal_columns() - CHANGE_WIDTH - 2 * columns.weight - 6;
    if (left - columns.module - 2 < NARROWEST_NAME)
        columns.module = 0;
    left -= columns.module ? columns.module + 2 : 0;
    columns.name = left < NARROWEST_NAME ? NARROWEST_NAME : left;
    return columns;
}

static void print_heading(const struct change_columns *columns, const char *verdict)
{
    printf("\n%s:\n%*s  %*s  %*s  ", verdict, CHANGE_WIDTH, "change", columns->weight, "before",
           columns->weight, "after");
    if (columns->module)
        printf("%-*s  ", columns->module, "module");
    puts("name");
}

static void print_row(const tbt_report *diff, const tbt_report *row,
                      const struct change_columns *columns)
{
    printf("%+*.2f%%  %*s  %*s  ", CHANGE_WIDTH - 1, real_at(row, "change"), columns->weight,
           say_side(diff, row, "before").text, columns->weight, say_side(diff, row, "after").text);
    if (columns->module)
        printf("%*s  ", columns->module - print_within(stdout, module_of(row), columns->module),
               "");
    print_within(stdout, text_at(row, "name"), columns->name);
    putchar('\n');
}

static void print_side(const tbt_report *diff, const char *side, const char *path, uint64_t runs)
{
    const char *unit = text_at(diff, "unit");
    bool is_plain = !*unit || strcmp(unit, "nanoseconds") == 0;
    print_text(stdout, "%-6s  %s: %s%s%s %s%s", side, path, say_side(diff, diff, side).text,
               is_plain ? "" : " ", is_plain ? "" : unit, *unit ? "of " : "",
               text_at(diff, "event"));
    if (runs > 1)
        printf(", the mean of %s runs", say_count(runs).text);
}

static void print_table(const struct request *request, const tbt_report *diff)
{
    double before = real_at(diff, "before");
    print_side(diff, "before", request->inputs[0], number_at(diff, "runs_before"));
    putchar('\n');
    print_side(diff, "after", request->inputs[1], number_at(diff, "runs_after"));
    printf(" (%+.2f%%)\n", before > 0 ? 100 * (real_at(diff, "after") - before) / before : 0);

    uint64_t significant = number_at(diff, "significant_count");
    if (!significant)
        puts("\nNo change is beyond noise.");
    const tbt_report *rows = tbt_report_get(diff, "rows");
    struct change_columns columns = measure(diff, request->by);
    size_t shown = tbt_report_count(rows);
    for (size_t i = 0; i < shown; i++) {
        if (i == 0 || i == significant)
            print_heading(&columns, i < significant ? "Significant" : "Within noise");
        print_row(diff, tbt_report_at(rows, i), &columns);
    }
    uint64_t hidden = number_at(diff, "row_count") - shown;
    if (hidden)
        printf("%*s  %s more row%s, %s significant; -n 0 shows all\n", CHANGE_WIDTH, "",
               say_count(hidden).text, plural(hidden),
               significant > shown ? say_count(significant - shown).text : "none");
    puts("\nA change is in percent of the whole run before.");
    if (number_at(diff, "runs_before") + number_at(diff, "runs_after") == 2)
        puts("Single runs do not show how much runs vary; directories of repeated runs do.");
}

static tbt_status print_answer(const struct job *job, const tbt_report *diff)
{
    const struct request *request = job->request;
    bool *has_grown = job->context;
    tbt_status status = TBT_OK;
    progress_erase();
    if (request->json)
        status = print_json(stdout, diff);
    else if (!request->output || strcmp(request->output, "-") != 0)
        print_table(request, diff);
    fflush(stdout);
    if (request->output && !request->quiet)
        print_line(stderr, "wrote %s",
                   text_at(tbt_report_get(tbt_session_summary(job->session), "output"), "file"));

    const tbt_report *grown = tbt_report_get(diff, "largest_growth");
    *has_grown = request->has_fail_over && real_at(grown, "change") > request->fail_over;
    if (*has_grown)
        complain(TBT_OK, "%s grew by %.2f%% of the run, and --fail-over allows %g%%",
                 text_at(grown, "name"), real_at(grown, "change"), request->fail_over);
    return worse(status, is_damaged(tbt_session_summary(job->session)) ? TBT_DAMAGED : TBT_OK);
}

static const tbt_format *picture_format(const char *path)
{
    const char *dot = strrchr(path, '.');
    if (dot && (strcmp(dot, ".gz") == 0 || strcmp(dot, ".zst") == 0))
        return tbt_format_named(strcmp(dot, ".gz") == 0 ? "svg.gz" : "svg.zst");
    return tbt_format_named("svg");
}

static tbt_status answer(const struct job *job, const tbt_comparison *comparison)
{
    const struct request *request = job->request;
    if (request->output)
        TRY(tbt_comparison_draw(comparison, picture_format(request->output), request->output));
    tbt_report *report;
    TRY(tbt_comparison_report(comparison, request->has_rows ? request->rows : DEFAULT_ROWS,
                              !request->json, &report));
    tbt_status status = print_answer(job, report);
    tbt_report_free(report);
    return status;
}

static tbt_status diff(struct job *job)
{
    const struct request *request = job->request;
    TRY(tbt_session_set_number(job->session, TBT_OPTION_SALVAGE, 1));
    tbt_comparison *comparison;
    TRY(tbt_compare(job->session, job->inputs[0], job->inputs[1], request->by,
                    request->output != NULL, &comparison));
    tbt_status status = answer(job, comparison);
    tbt_comparison_free(comparison);
    return status;
}

static tbt_status check_output(const struct request *request)
{
    const char *path = request->output;
    if (strcmp(path, "-") == 0 && request->json)
        return complain(TBT_BAD_REQUEST,
                        "--json and the graph cannot share standard output; give -o a file");
    const tbt_format *named = tbt_format_of_path(path);
    if (named && strncmp(tbt_format_name(named), "svg", strlen("svg")) != 0)
        return complain(TBT_BAD_REQUEST,
                        "%s: diff writes a flame graph, not %s; try a name that ends in .svg", path,
                        tbt_format_name(named));
    if (!named && strchr(path, '.'))
        complain(TBT_OK, "warning: %s does not end in .svg, but that is what it will hold", path);
    return TBT_OK;
}

static tbt_status run(const struct request *request)
{
    if (request->input_count != 2)
        return complain(TBT_BAD_REQUEST,
                        "diff takes two inputs, BEFORE and AFTER; put repeated runs in a directory "
                        "for each");
    if (request->output)
        TRY(check_output(request));
    bool has_grown = false;
    struct job job = {request, request->inputs, 2, .context = &has_grown};
    tbt_status status = job_run(&job, diff);
    return has_grown && status <= TBT_DAMAGED ? (tbt_status)EXIT_GROWN : status;
}

const struct command diff_command = {
    .name = "diff",
    .purpose = "List what grew and shrank from one run to another.",
    .examples = "  tbtool diff old.data new.data\n"
                "  tbtool diff old.tb new.pb.gz -o changes.svg   a differential flame graph\n"
                "  tbtool diff old/ new/ --fail-over 2           repeated runs, as a gate for CI\n",
    .option_groups = FOR_DIFF | FOR_JSON | FOR_SELECTING | FOR_NAMING,
    .run = run,
};
