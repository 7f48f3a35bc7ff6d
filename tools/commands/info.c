/* tbtool info */
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "tools/printing/advice.h"
#include "tools/printing/chart.h"
#include "tools/printing/damage.h"
#include "tools/running/answer.h"

enum {
    LABEL_WIDTH = 11,
    WIDEST_NAME = 48,
    MOST_PROCESSES = 4,
    MOST_RUNS = 8,
};

/* A line of facts, which appears only if it gets any. */
struct printed_line {
    const char *label;
    bool has_begun;
};

/* Call it before each fact. */
static void line_continue(struct printed_line *line)
{
    if (line->has_begun)
        fputs(", ", stdout);
    else
        printf("  %-*s", LABEL_WIDTH, line->label);
    line->has_begun = true;
}

static void line_add_text(struct printed_line *line, const char *prefix, const tbt_report *report,
                          const char *key)
{
    if (!is_known(report, key))
        return;
    line_continue(line);
    print_text(stdout, "%s%s", prefix, text_at(report, key));
}

static void line_end(const struct printed_line *line)
{
    if (line->has_begun)
        putchar('\n');
}

static bool is_timeline(const tbt_report *info)
{
    return is_known(info, "spans");
}

static const char *row_noun(const tbt_report *info)
{
    return is_timeline(info) ? "event" : "sample";
}

static void print_headline(const struct job *job, const tbt_report *info)
{
    uint64_t samples = number_at(info, "samples");
    print_text(stdout, "%s: %s, ", text_at(info, "file"), text_at(info, "format"));
    if (is_known(info, "size"))
        printf("%s, ", say_size(number_at(info, "size")).text);
    printf("%s %s%s", samples ? say_count(samples).text : "no", row_noun(info), plural(samples));
    if (is_known(info, "duration_ns"))
        printf(" in %s", say_duration(number_at(info, "duration_ns")).text);
    puts(is_damaged(tbt_session_summary(job->session)) ? ", damaged\n" : "\n");
}

static void print_machine(const tbt_report *info)
{
    struct printed_line line = {.label = "host"};
    line_add_text(&line, "", info, "host");
    line_add_text(&line, "", info, "architecture");
    line_add_text(&line, "release ", info, "os_release");
    line_end(&line);

    line = (struct printed_line){.label = "cpu"};
    line_add_text(&line, "", info, "cpu");
    if (is_known(info, "cpu_count")) {
        line_continue(&line);
        printf("%" PRIu64 " CPU%s", number_at(info, "cpu_count"),
               plural(number_at(info, "cpu_count")));
    }
    if (is_known(info, "cpu_hz")) {
        line_continue(&line);
        printf("%.2f GHz", (double)number_at(info, "cpu_hz") / 1e9);
    }
    line_end(&line);
}

static void print_recording(const tbt_report *info)
{
    struct printed_line line = {.label = "command"};
    line_add_text(&line, "", info, "command");
    line_end(&line);

    line = (struct printed_line){.label = "recorded"};
    time_t start = (time_t)(number_at(info, "wall_start_ns") / 1000000000);
    struct tm parts;
    char date[64];
    if (start && gmtime_r(&start, &parts) && strftime(date, sizeof date, "%F %T UTC", &parts)) {
        line_continue(&line);
        fputs(date, stdout);
    }
    line_add_text(&line, "by ", info, "recorder");
    line_end(&line);

    const tbt_report *runs = tbt_report_get(info, "runs");
    size_t count = tbt_report_count(runs);
    for (size_t i = 0; count > 1 && i < count && i < MOST_RUNS; i++) {
        line = (struct printed_line){.label = i ? "" : "runs"};
        line_add_text(&line, "", tbt_report_at(runs, i), "format");
        line_add_text(&line, "on ", tbt_report_at(runs, i), "host");
        line_add_text(&line, "", tbt_report_at(runs, i), "command");
        line_end(&line);
    }
    if (count > MOST_RUNS)
        printf("  %*sand %zu more\n", LABEL_WIDTH, "", count - MOST_RUNS);
}

static void print_processes(const tbt_report *info)
{
    const tbt_report *processes = tbt_report_get(info, "processes");
    size_t count = tbt_report_count(processes);
    count = count < MOST_PROCESSES ? count : MOST_PROCESSES;
    struct printed_line line = {.label = "processes"};
    for (size_t i = 0; i < count; i++) {
        const tbt_report *process = tbt_report_at(processes, i);
        line_continue(&line);
        print_text(stdout, "%s (%" PRIu64 ") %s",
                   is_known(process, "name") ? text_at(process, "name") : "[unknown]",
                   number_at(process, "pid"),
                   say_share(real_at(process, "samples"), real_at(info, "samples")).text);
    }
    if (count && number_at(info, "process_count") > count)
        printf(" and %s more", say_count(number_at(info, "process_count") - count).text);
    line_end(&line);
}

static void print_losses(const tbt_report *info)
{
    static const char *const causes[][2] = {
        {"recorder_lost_samples", "by the kernel or the recorder"},
        {"damage_lost_samples", "to damage"},
    };
    struct printed_line line = {.label = "lost"};
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        uint64_t lost = number_at(info, causes[i][0]);
        if (lost == 0)
            continue;
        line_continue(&line);
        printf("%s %s%s %s", say_count(lost).text, row_noun(info), plural(lost), causes[i][1]);
    }
    uint64_t places = number_at(info, "uncounted_places");
    if (places) {
        line_continue(&line);
        printf("an unknown number in %s place%s", say_count(places).text, plural(places));
    }
    if (!line.has_begun) {
        line_continue(&line);
        fputs("nothing", stdout);
    }
    line_end(&line);
}

static void print_timeline(const tbt_report *info)
{
    const tbt_report *timeline = tbt_report_get(info, "timeline");
    if (tbt_report_count(timeline) == 0)
        return;
    printf("  %-*s|", LABEL_WIDTH, "timeline");
    chart_line(stdout, timeline);
    puts("|");
}

static void print_content(const tbt_report *info)
{
    static const char *const parts[][2] = {{"stack_memory", "stack memory"},
                                           {"call_chains", "call chains"},
                                           {"sample_fields", "sample fields"},
                                           {"other_records", "other records"}};
    const tbt_report *content = tbt_report_get(info, "content");
    uint64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        total += number_at(content, parts[i][0]);
    struct printed_line line = {.label = "bytes"};
    for (size_t i = 0; i < COUNT_OF(parts) && is_known(info, "start_ns"); i++) {
        if (number_at(content, parts[i][0]) == 0)
            continue;
        line_continue(&line);
        printf("%s %s", parts[i][1], say_share(real_at(content, parts[i][0]), (double)total).text);
    }
    line_end(&line);
    if (number_at(content, "stack_memory") > total / 2)
        printf("  %*s'tbtool convert --unwind' puts call chains in place of the stack memory\n",
               LABEL_WIDTH, "");
}

static int name_width(const tbt_report *events)
{
    size_t width = strlen("event");
    for (size_t i = 0; i < tbt_report_count(events); i++) {
        size_t length = strnlen(text_at(tbt_report_at(events, i), "name"), WIDEST_NAME);
        width = length > width ? length : width;
    }
    return (int)width;
}

static void print_event(const tbt_report *event, int width)
{
    char period[sizeof(struct words) + 1] = "-";
    if (is_known(event, "period") || is_known(event, "mean_period"))
        snprintf(
            period, sizeof period, "%s%s", is_known(event, "period") ? "" : "~",
            say_count(number_at(event, is_known(event, "period") ? "period" : "mean_period")).text);
    double rate = tbt_report_real(tbt_report_get(event, "rate"));
    struct words rate_words = say_count((uint64_t)(rate + 0.5));
    if (rate < 10)
        snprintf(rate_words.text, sizeof rate_words.text, rate > 0 ? "%.2g" : "-", rate);

    print_text(stdout, "  %-*s  %11s  %13s  %10s  %17s", width, text_at(event, "name"),
               say_count(number_at(event, "samples")).text, period, rate_words.text,
               say_weight(event).text);
    double factor = tbt_report_real(tbt_report_get(event, "factor"));
    if (factor > 1)
        printf("  (thinned to 1 in %.4g)", factor);
    puts(number_at(event, "name_guessed") ? "  (the name is a guess)" : "");
}

static void print_events(const tbt_report *events)
{
    int width = name_width(events);
    if (tbt_report_count(events))
        printf("\n  %-*s  %11s  %13s  %10s  %17s\n", width, "event", "samples", "period",
               "per second", "total");
    for (size_t i = 0; i < tbt_report_count(events); i++)
        print_event(tbt_report_at(events, i), width);
}

static void print_spans(const tbt_report *spans)
{
    uint64_t threads = number_at(spans, "threads");
    printf("  %-*s%s finished", LABEL_WIDTH, "spans", say_count(number_at(spans, "finished")).text);
    if (number_at(spans, "unfinished"))
        printf(" and %s unfinished", say_count(number_at(spans, "unfinished")).text);
    printf(", on %s thread%s\n", say_count(threads).text, plural(threads));
}

static void print_kinds(const tbt_report *events)
{
    int width = name_width(events);
    printf("\n  %-*s  %11s  %17s\n", width, "kind", "events", "total");
    for (size_t i = 0; i < tbt_report_count(events); i++) {
        const tbt_report *event = tbt_report_at(events, i);
        if (!number_at(event, "samples"))
            continue;
        print_text(stdout, "  %-*s  %11s", width, text_at(event, "name"),
                   say_count(number_at(event, "samples")).text);
        if (number_at(event, "weight"))
            printf("  %17s", say_weight(event).text);
        putchar('\n');
    }
}

static void print_info(const struct job *job, const tbt_report *info)
{
    print_headline(job, info);
    print_recording(info);
    print_machine(info);
    print_processes(info);
    if (is_timeline(info))
        print_spans(tbt_report_get(info, "spans"));
    print_losses(info);
    print_timeline(info);
    if (is_timeline(info)) {
        print_kinds(tbt_report_get(info, "events"));
        advice_print_trace_size(info);
        return;
    }
    print_content(info);
    print_events(tbt_report_get(info, "events"));
    advice_print_periods(info, LABEL_WIDTH);
}

static tbt_status info(struct job *job)
{
    TRY(job_open_damaged(job));
    tbt_report *report;
    TRY(tbt_info(&job->reader, &report));
    return answer_give(job, report, print_info);
}

static tbt_status run(const struct request *request)
{
    return job_run_each(request, info, NULL);
}

const struct command info_command = {
    .name = "info",
    .purpose = "Describe a run, and advise on the next recording.",
    .examples = "  tbtool info perf.data\n"
                "  tbtool info run.tb                  reads only the index\n"
                "  tbtool info --json runs/*.tb | jq .samples\n",
    .option_groups = FOR_JSON | FOR_SELECTING | FOR_NAMING,
    .run = run,
};
