/* tbtool downsample */
#include <string.h>

#include "tools/arguments/suggest.h"
#include "tools/printing/print.h"
#include "tools/running/destination.h"

#define MIB ((uint64_t)1024 * 1024)
#define TIMELINE_FORMAT "trace-json"

/* What a viewer opens comfortably. doc/too-big.md says how the budgets were found. */
struct viewer {
    const char *name;
    const char *format; /* and the budget, for samples */
    uint64_t budget;
    const char *timeline_format; /* NULL if it shows none */
    uint64_t timeline_budget;
};

static const struct viewer viewers[] = {
    {"perf", "perf", 16 * MIB, NULL, 0},
    {"hotspot", "perf", 64 * MIB, NULL, 0},
    {"perfetto", "perf", 128 * MIB, "perfetto", 256 * MIB},
    {"chrome", TIMELINE_FORMAT, 128 * MIB, TIMELINE_FORMAT, 128 * MIB},
    {"devtools", "cpuprofile", 16 * MIB, TIMELINE_FORMAT, 128 * MIB},
    {"speedscope", "speedscope", 16 * MIB, TIMELINE_FORMAT, 16 * MIB},
    {"firefox", "firefox", 32 * MIB, NULL, 0},
    {"pprof", "pprof", 3 * MIB, NULL, 0},
    {"jmc", "jfr", 64 * MIB, NULL, 0},
};

static tbt_status find_viewer(const char *name, struct viewer *viewer)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(viewers); i++) {
        *viewer = viewers[i];
        if (strcmp(name, viewer->name) == 0)
            return TBT_OK;
        suggestion_consider(&suggestion, viewer->name);
    }
    return suggestion_complain(&suggestion, "viewer", "");
}

/* To two digits, and upwards, so that it is still a bound. */
static double percent_rounded_up(double share)
{
    double percent = 100 * share;
    double step = 1;
    while (percent > 0 && percent < 10 * step)
        step /= 10;
    double steps = (double)(uint64_t)(percent / step);
    return (steps + (steps * step < percent)) * step;
}

static void print_event(const tbt_report *event)
{
    const char *name = text_at(event, "name");
    uint64_t samples = number_at(event, "samples");
    if (number_at(event, "kept") == samples) {
        print_line(stderr, "%s: kept all of %s sample%s", name, say_count(samples).text,
                   plural(samples));
        return;
    }
    print_text(stderr, "%s: kept %s of %s samples (factor %.4g", name,
               say_count(number_at(event, "kept")).text, say_count(samples).text,
               tbt_report_real(tbt_report_get(event, "factor")));
    if (is_known(event, "period"))
        print_text(stderr, ", period now %s", say_count(number_at(event, "period")).text);
    print_line(stderr, "), with the same total");
    const char *column = text_at(event, "largest_change_in");
    bool is_other = strcmp(column, name) != 0;
    print_line(stderr,
               "  largest change in a function's or address's share: %g percentage points%s%s",
               percent_rounded_up(real_at(event, "largest_share_change")), is_other ? ", of " : "",
               is_other ? column : "");
}

static void print_timeline(const tbt_report *thinned)
{
    uint64_t events = number_at(thinned, "events");
    uint64_t exact_from = number_at(thinned, "exact_from_ns");
    uint64_t trimmed = number_at(thinned, "trimmed_spans");
    if (number_at(thinned, "kept") == events)
        print_line(stderr, "timeline: kept all of %s event%s", say_count(events).text,
                   plural(events));
    else
        print_line(stderr, "timeline: kept %s of %s events",
                   say_count(number_at(thinned, "kept")).text, say_count(events).text);
    if (exact_from) {
        print_line(stderr,
                   "  spans of %s.%03u us or longer are exact; %s shorter ones are widened to "
                   "stand for the rest",
                   say_count(exact_from / 1000).text, (unsigned)(exact_from % 1000),
                   say_count(number_at(thinned, "widened_spans")).text);
        print_line(stderr, "  measured error: %g%% of the self time is under a wrong name",
                   percent_rounded_up(real_at(thinned, "misplaced_share")));
    }
    if (trimmed)
        print_line(stderr, "  %s overlapping span%s had to be trimmed, so that all spans nest",
                   say_count(trimmed).text, plural(trimmed));
}

/* A viewer that shows timelines gets a timeline as one. */
static tbt_status suit_input(struct job *job, struct viewer *viewer)
{
    bool is_timeline = false;
    if (viewer->timeline_budget)
        TRY(tbt_reader_is_timeline(&job->reader, &is_timeline));
    if (is_timeline) {
        viewer->format = viewer->timeline_format;
        viewer->budget = viewer->timeline_budget;
    }
    return TBT_OK;
}

static tbt_status add_stage(struct job *job, const tbt_format *format, uint64_t budget)
{
    const struct request *request = job->request;
    TRY(tbt_reader_flatten_for(&job->reader, format));
    if (request->factor > 0)
        return tbt_reader_downsample(&job->reader, request->factor);
    if (request->rate > 0)
        return tbt_reader_downsample_to_rate(&job->reader, request->rate);
    if (request->max_size)
        return tbt_reader_downsample_to_size(&job->reader, format, request->max_size);
    /* A viewer's limit is on the plain trace, however well that compresses. */
    static const char *const traces[] = {TIMELINE_FORMAT, "perfetto", "cpuprofile"};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        if (strncmp(tbt_format_name(format), traces[i], strlen(traces[i])) == 0)
            format = tbt_format_named(traces[i]);
    }
    return tbt_reader_downsample_to_size(&job->reader, format, budget);
}

static tbt_status downsample(struct job *job)
{
    struct viewer viewer = *(const struct viewer *)job->context;
    if (viewer.name)
        TRY(tbt_session_set_number(job->session, TBT_OPTION_COMPAT, 1));
    TRY(job_open(job));
    TRY(suit_input(job, &viewer));
    const tbt_format *format = destination_format(
        job, viewer.name ? tbt_format_named(viewer.format) : tbt_reader_format(job->reader));
    TRY(add_stage(job, format, viewer.budget));
    TRY(destination_write(job, format, ".downsampled"));
    if (job->request->quiet)
        return TBT_OK;

    const tbt_report *summary = tbt_session_summary(job->session);
    const tbt_report *events = tbt_report_get(summary, "downsampled");
    for (size_t i = 0; i < tbt_report_count(events); i++)
        print_event(tbt_report_at(events, i));
    if (is_known(summary, "thinned"))
        print_timeline(tbt_report_get(summary, "thinned"));
    return TBT_OK;
}

static tbt_status run(const struct request *request)
{
    int goals = (request->factor > 0) + (request->rate > 0) + (request->max_size > 0);
    if (goals > 1 || (goals == 0 && !request->viewer))
        return complain(TBT_BAD_REQUEST,
                        "downsample takes one of --factor N, --rate PER_SECOND and --max-size "
                        "SIZE, or --for VIEWER");
    struct viewer viewer = {0};
    if (request->viewer)
        TRY(find_viewer(request->viewer, &viewer));
    return job_run_each(request, downsample, &viewer);
}

const struct command downsample_command = {
    .name = "downsample",
    .purpose = "Write fewer samples with the same totals.",
    .examples = "  tbtool downsample --factor 10 perf.data     writes perf.downsampled.data\n"
                "  tbtool downsample --for speedscope run.tb\n"
                "  tbtool downsample --for chrome trace.json\n"
                "  tbtool downsample --max-size 20M perf.data -o mail.tb\n"
                "  tbtool downsample --rate 1000 run.tb\n",
    .option_groups = FOR_WRITING | FOR_ONE_OUTPUT | FOR_STRICT_WRITING | FOR_SELECTING |
                     FOR_NAMING | FOR_DOWNSAMPLE,
    .run = run,
};
