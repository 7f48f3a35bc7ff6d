/* tbtool downsample */
#include <string.h>

#include "tools/arguments/suggest.h"
#include "tools/printing/print.h"
#include "tools/running/destination.h"

#define MIB ((uint64_t)1024 * 1024)

/* What a viewer opens comfortably. doc/too-big.md says how the budgets were found. */
struct viewer {
    const char *name;
    const char *format;
    uint64_t budget;
};

static const struct viewer viewers[] = {
    {"perf", "perf", 16 * MIB},       {"hotspot", "perf", 64 * MIB},
    {"perfetto", "perf", 128 * MIB},  {"speedscope", "speedscope", 16 * MIB},
    {"firefox", "firefox", 32 * MIB}, {"pprof", "pprof", 3 * MIB},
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
    /* Rounded up, so that it is still a bound. */
    double points = 100 * real_at(event, "largest_share_change");
    double step = 1;
    while (points > 0 && points < 10 * step)
        step /= 10;
    double steps = (double)(uint64_t)(points / step);
    const char *column = text_at(event, "largest_change_in");
    bool is_other = strcmp(column, name) != 0;
    print_line(
        stderr, "  largest change in a function's or address's share: %g percentage points%s%s",
        (steps + (steps * step < points)) * step, is_other ? ", of " : "", is_other ? column : "");
}

static tbt_status add_stage(struct job *job, const tbt_format *format)
{
    const struct request *request = job->request;
    const struct viewer *viewer = job->context;
    if (request->factor > 0)
        return tbt_reader_downsample(&job->reader, request->factor);
    if (request->rate > 0)
        return tbt_reader_downsample_to_rate(&job->reader, request->rate);
    return tbt_reader_downsample_to_size(&job->reader, format,
                                         request->max_size ? request->max_size : viewer->budget);
}

static tbt_status downsample(struct job *job)
{
    const struct viewer *viewer = job->context;
    if (viewer->name)
        TRY(tbt_session_set_number(job->session, TBT_OPTION_COMPAT, 1));
    TRY(job_open(job));
    const tbt_format *format = destination_format(
        job, viewer->name ? tbt_format_named(viewer->format) : tbt_reader_format(job->reader));
    TRY(add_stage(job, format));
    TRY(destination_write(job, format, ".downsampled"));

    const tbt_report *events = tbt_report_get(tbt_session_summary(job->session), "downsampled");
    for (size_t i = 0; i < tbt_report_count(events) && !job->request->quiet; i++)
        print_event(tbt_report_at(events, i));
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
                "  tbtool downsample --max-size 20M perf.data -o mail.tb\n"
                "  tbtool downsample --rate 1000 run.tb\n",
    .option_groups = FOR_WRITING | FOR_ONE_OUTPUT | FOR_STRICT_WRITING | FOR_SELECTING |
                     FOR_NAMING | FOR_DOWNSAMPLE,
    .run = run,
};
