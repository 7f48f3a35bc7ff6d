/* Round lengths of time, and the report of `timeline`. */
#include "libtrace/reports/steps.h"

#include "libtrace/base/report.h"
#include "libtrace/reports/timeline_words.h"

#define SECOND UINT64_C(1000000000)

void steps_release(struct time_steps *steps)
{
    ARRAY_RELEASE(&steps->of);
    ARRAY_RELEASE(&steps->detail);
}

uint64_t steps_round_length(uint64_t length, uint64_t most)
{
    static const uint64_t digits[] = {1, 2, 5};
    static const uint64_t seconds[] = {1,   2,   5,    10,   15,   30,    60,    120,  300,
                                       600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
    const uint64_t day = 86400 * SECOND;
    uint64_t least = length / most + (length % most != 0);
    for (uint64_t power = 1; power < SECOND; power *= 10) {
        for (size_t i = 0; i < COUNT_OF(digits); i++) {
            if (digits[i] * power >= least)
                return digits[i] * power;
        }
    }
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        if (seconds[i] * SECOND >= least)
            return seconds[i] * SECOND;
    }
    return ((least - 1) / day + 1) * day;
}

static void report_amounts(const struct time_steps *steps, const struct time_step *step,
                           tbt_report *entry)
{
    report_integer(entry, "samples", step->samples);
    weight_report(entry, "weight", steps->notation, step->weight);
}

static void report_losses(const struct time_step *step, tbt_report *entry)
{
    report_integer(entry, "losses", step->losses);
    report_integer(entry, "lost_samples", step->lost_samples);
}

static void report_peak(const struct time_steps *steps, struct catalog *catalog, tbt_report *peak)
{
    report_integer(peak, "start_ns", steps->peak_start);
    report_integer(peak, "end_ns", steps->peak_end);
    report_amounts(steps, &steps->peak, peak);
    report_text(peak, "top", catalog_text(catalog, steps->peak.top));
    report_real(peak, "ratio", steps->peak_ratio);
    struct buffer options = {0};
    buffer_put_text(&options, "--start ");
    timeline_put_time(&options, steps->peak_start, steps->end);
    buffer_put_text(&options, " --end ");
    timeline_put_time(&options, steps->peak_end, steps->end);
    report_text(peak, "options", buffer_text(&options));
    catalog->failed |= options.failed;
    buffer_release(&options);
}

void steps_report(const struct time_steps *steps, struct catalog *catalog, tbt_report *report)
{
    report_text(report, "event", catalog_text(catalog, steps->event));
    report_integer(report, "step_ns", steps->step);
    tbt_report *list = report_list(report, "steps");
    struct time_step total = {0};
    for (size_t i = 0; i < steps->of.count; i++) {
        const struct time_step *step = &steps->of.items[i];
        tbt_report *entry = report_object(list, NULL);
        report_integer(entry, "start_ns",
                       steps->start + (i ? i * steps->step - steps->shortfall : 0));
        report_amounts(steps, step, entry);
        report_text(entry, "top", catalog_text(catalog, step->top));
        if (step->losses)
            report_losses(step, entry);
        total.samples += step->samples;
        total.weight += step->weight;
    }
    report_integer(report, "end_ns", steps->end);
    report_amounts(steps, &total, report);
    if (steps->notation.decimals)
        report_integer(report, "decimals", steps->notation.decimals);
    report_text(report, "unit", catalog_text(catalog, steps->unit));
    report_boolean(report, "coarse", steps->is_coarse);
    if (steps->peak_end)
        report_peak(steps, catalog, report_object(report, "peak"));
    else
        report_null(report, "peak");
    tbt_report *untimed = report_object(report, "untimed");
    report_amounts(steps, &steps->untimed, untimed);
    report_losses(&steps->untimed, untimed);
    if (steps->detail.count == 0)
        return;
    tbt_report *detail = report_object(report, "detail");
    report_integer(detail, "step_ns", steps->detail_step);
    list = report_list(detail, "weights");
    ARRAY_EACH(weight, &steps->detail)
        weight_report(list, NULL, steps->notation, *weight);
}
