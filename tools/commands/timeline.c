/* tbtool timeline */
#include <inttypes.h>
#include <string.h>

#include "tools/printing/chart.h"
#include "tools/printing/progress.h"
#include "tools/running/answer.h"

enum {
    WIDEST_BAR = 32,
    NARROWEST_BAR = 8,
    ROOM_FOR_NAME = 24,
    MARKS_WIDTH = 2,
};

/* How the times of one chart are written: exactly, and as --start takes them. */
struct time_style {
    const char *unit;
    uint64_t one;
    int decimals;
};

struct step_columns {
    struct time_style style;
    int start;
    int bar;
    int weight;
    int samples;
    int name;
    uint64_t tallest;
};

static struct time_style choose_style(const tbt_report *timeline)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    struct time_style style = {units[0], 1, 0};
    for (size_t i = 1; i < COUNT_OF(units) && number_at(timeline, "end_ns") / style.one >= 1000;
         i++)
        style = (struct time_style){units[i], style.one * 1000, 0};
    const tbt_report *steps = tbt_report_get(timeline, "steps");
    uint64_t digit = style.one;
    for (size_t i = 0; i < tbt_report_count(steps); i++) {
        for (; number_at(tbt_report_at(steps, i), "start_ns") % digit; digit /= 10)
            style.decimals++;
    }
    return style;
}

static struct words say_start(const tbt_report *step, struct time_style style)
{
    uint64_t time = number_at(step, "start_ns");
    uint64_t fraction = time % style.one;
    for (uint64_t one = style.one, digits = 0; one > 1; one /= 10)
        fraction /= ++digits > (uint64_t)style.decimals ? 10 : 1;
    struct words words;
    snprintf(words.text, sizeof words.text, "%" PRIu64 "%s%.*" PRIu64 "%s", time / style.one,
             style.decimals ? "." : "", style.decimals, fraction, style.unit);
    return words;
}

static uint64_t size_of_weight(const tbt_report *step)
{
    double weight = real_at(step, "weight");
    return weight < 0 ? (uint64_t)-weight : number_at(step, "weight");
}

static struct words say_step_weight(const tbt_report *timeline, const tbt_report *step)
{
    if (strcmp(text_at(timeline, "unit"), "nanoseconds") == 0 && !is_known(timeline, "decimals") &&
        real_at(step, "weight") > 0)
        return say_length(size_of_weight(step));
    return say_share(real_at(step, "weight"), real_at(timeline, "weight"));
}

static int widest(int width, struct words words)
{
    return (int)strlen(words.text) > width ? (int)strlen(words.text) : width;
}

static struct step_columns measure_steps(const tbt_report *timeline)
{
    const tbt_report *steps = tbt_report_get(timeline, "steps");
    struct step_columns columns = {.style = choose_style(timeline),
                                   .start = strlen("start"),
                                   .weight = strlen("weight"),
                                   .samples = strlen("samples")};
    for (size_t i = 0; i < tbt_report_count(steps); i++) {
        const tbt_report *step = tbt_report_at(steps, i);
        columns.start = widest(columns.start, say_start(step, columns.style));
        columns.weight = widest(columns.weight, say_step_weight(timeline, step));
        columns.samples = widest(columns.samples, say_count(number_at(step, "samples")));
        if (size_of_weight(step) > columns.tallest)
            columns.tallest = size_of_weight(step);
    }
    int left =
        terminal_columns() - columns.start - MARKS_WIDTH - columns.weight - columns.samples - 8;
    columns.bar = left - ROOM_FOR_NAME < WIDEST_BAR ? left - ROOM_FOR_NAME : WIDEST_BAR;
    columns.bar = columns.bar < NARROWEST_BAR ? NARROWEST_BAR : columns.bar;
    columns.name = left - columns.bar < NARROWEST_BAR ? NARROWEST_BAR : left - columns.bar;
    return columns;
}

static void print_steps(const tbt_report *timeline, bool has_spans)
{
    const tbt_report *steps = tbt_report_get(timeline, "steps");
    const tbt_report *peak = tbt_report_get(timeline, "peak");
    struct step_columns columns = measure_steps(timeline);
    printf("\n%*s %*s %*s  %*s  %*s%s\n", columns.start, "start", MARKS_WIDTH, "", columns.bar, "",
           columns.weight, "weight", columns.samples, has_spans ? "spans" : "samples",
           number_at(timeline, "coarse") ? "" : "  heaviest");
    for (size_t i = 0; i < tbt_report_count(steps); i++) {
        const tbt_report *step = tbt_report_at(steps, i);
        const tbt_report *next = tbt_report_at(steps, i + 1);
        bool is_peak = number_at(step, "start_ns") < number_at(peak, "end_ns") &&
                       (!next || number_at(next, "start_ns") > number_at(peak, "start_ns"));
        printf("%*s %c%c ", columns.start, say_start(step, columns.style).text,
               number_at(step, "losses") ? '!' : ' ', is_peak ? '>' : ' ');
        chart_bar(stdout, size_of_weight(step), columns.tallest, columns.bar);
        printf("  %*s  %*s%s", columns.weight,
               size_of_weight(step) ? say_step_weight(timeline, step).text : "0", columns.samples,
               say_count(number_at(step, "samples")).text, is_known(step, "top") ? "  " : "");
        print_within(stdout, text_at(step, "top"), columns.name);
        putchar('\n');
    }
    putchar('\n');
}

static void print_losses(const tbt_report *timeline)
{
    const tbt_report *steps = tbt_report_get(timeline, "steps");
    const tbt_report *untimed = tbt_report_get(timeline, "untimed");
    uint64_t marked = 0;
    uint64_t lost = 0;
    for (size_t i = 0; i < tbt_report_count(steps); i++) {
        marked += number_at(tbt_report_at(steps, i), "losses") > 0;
        lost += number_at(tbt_report_at(steps, i), "lost_samples");
    }
    if (marked)
        printf("! Samples were lost in %s step%s%s%s\n", say_count(marked).text, plural(marked),
               lost ? ": at least " : "", lost ? say_count(lost).text : "");
    lost = number_at(untimed, "lost_samples");
    if (number_at(untimed, "losses"))
        printf("! Samples were lost at unknown times%s%s\n", lost ? ": at least " : "",
               lost ? say_count(lost).text : "");
}

static void print_peak(const tbt_report *peak)
{
    print_line(stdout, "> Peak: %.1f times the mean%s%s", real_at(peak, "ratio"),
               is_known(peak, "top") ? ", led by " : "", text_at(peak, "top"));
    print_line(stdout, "  Cut it out with %s", text_at(peak, "options"));
}

static void print_timeline(const struct job *job, const tbt_report *timeline)
{
    bool has_spans = strcmp(text_at(timeline, "event"), "span") == 0;
    uint64_t samples = number_at(timeline, "samples");
    print_text(stdout, "%s: %s %s%s", text_at(tbt_session_summary(job->session), "file"),
               samples ? say_count(samples).text : "no", has_spans ? "span" : "sample",
               plural(samples));
    if (is_known(timeline, "event") && !has_spans)
        print_text(stdout, " of %s", text_at(timeline, "event"));
    if (is_known(timeline, "peak"))
        printf(", in steps of %s", say_length(number_at(timeline, "step_ns")).text);
    puts(number_at(timeline, "coarse") ? ", from the index alone" : "");
    if (is_known(timeline, "peak") && !job->request->output)
        print_steps(timeline, has_spans);
    print_losses(timeline);
    if (is_known(timeline, "peak"))
        print_peak(tbt_report_get(timeline, "peak"));
}

static tbt_status timeline(struct job *job)
{
    const struct request *request = job->request;
    TRY(job_open_damaged(job));
    tbt_report *report;
    TRY(request->coarse ? tbt_timeline_coarse(&job->reader, request->step, &report)
                        : tbt_timeline(&job->reader, request->by, request->step, &report));
    if (!request->output)
        return answer_give(job, report, print_timeline);
    tbt_status status = tbt_timeline_draw(job->session, report, request->output);
    if (status != TBT_OK || strcmp(request->output, "-") == 0) {
        tbt_report_free(report);
        return status == TBT_OK ? job_confess_damage(job) : status;
    }
    if (!request->quiet)
        print_line(stderr, "wrote %s", request->output);
    return answer_give(job, report, print_timeline);
}

/* It ends in .svg, perhaps compressed, or has no extension. */
static bool may_name_svg(const char *path)
{
    const tbt_format *named = tbt_format_of_path(path);
    if (named)
        return strncmp(tbt_format_name(named), "svg", strlen("svg")) == 0;
    const char *dot = strrchr(path, '.');
    return !dot || strchr(dot, '/') || strcasecmp(dot, ".svg") == 0;
}

static tbt_status run(const struct request *request)
{
    const char *output = request->output ? request->output : "";
    if (request->json && strcmp(output, "-") == 0)
        return complain(TBT_BAD_REQUEST, "--json and -o - both want standard output; name a file");
    if (!may_name_svg(output))
        return complain(
            TBT_BAD_REQUEST,
            "%s: timeline draws an SVG, so end the name in .svg; --json prints the steps", output);
    if (request->has_step && request->step == 0)
        return complain(TBT_BAD_REQUEST, "--step takes a time above 0, such as 100ms");
    if (request->coarse && request->by)
        return complain(TBT_BAD_REQUEST, "an index has no names, so --coarse takes no --by");
    return job_run_each(request, timeline, NULL);
}

const struct command timeline_command = {
    .name = "timeline",
    .purpose = "Chart a run's weight over time, and find its peak.",
    .examples = "  tbtool timeline perf.data           a chart, and how to cut out its peak\n"
                "  tbtool timeline run.tb --start 5m --end 6m --step 1s --by process\n"
                "  tbtool timeline trace.json -o when.svg --title 'Slow start'\n"
                "  tbtool timeline week.tb --coarse    at once, from the index\n",
    .option_groups = FOR_TIMELINE | FOR_JSON | FOR_SELECTING | FOR_NAMING,
    .run = run,
};
