/* Names, times and amounts for a timeline's chart. */
#include "libtrace/reports/timeline_words.h"

#include <inttypes.h>

#include "libtrace/base/escape.h"
#include "libtrace/model/timeline.h"

static uint64_t count_at(const tbt_report *report, const char *key)
{
    return tbt_report_integer(tbt_report_get(report, key));
}

static bool says(const tbt_report *report, const char *key, const char *expected)
{
    const char *text = tbt_report_text(tbt_report_get(report, key));
    return text && strcmp(text, expected) == 0;
}

static size_t character_start(const char *text, size_t place)
{
    while (place && ((uint8_t)text[place] & 0xc0) == 0x80)
        place--;
    return place;
}

void timeline_put_name(struct buffer *out, const char *name, size_t characters)
{
    size_t length = strlen(name);
    if (length > characters) {
        escape_xml(out, bytes_of(name, character_start(name, characters / 2)));
        buffer_put_text(out, "…");
        name += character_start(name, length - characters / 2 + 1);
    }
    escape_xml(out, bytes_of_text(name));
}

void timeline_put_time(struct buffer *out, uint64_t time, uint64_t end)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    uint64_t one = 1;
    for (; unit + 1 < COUNT_OF(units) && end / one >= 1000; unit++)
        one *= 1000;
    buffer_put_fixed(out, time, one);
    buffer_put_text(out, units[unit]);
}

/* Three digits, and the first of four units, each a thousand times the last, that suits them. */
static void put_scaled(struct buffer *out, double value, const char *const units[4])
{
    size_t unit = 0;
    for (; unit < 3 && value >= 999.5; unit++)
        value /= 1000;
    uint64_t one = 1;
    for (; value > 0 && value < 99.95 && one < 1000000000; one *= 10)
        value *= 10;
    buffer_put_fixed(out, (uint64_t)(value + 0.5), one);
    buffer_put_text(out, units[unit]);
}

static const char *const time_units[] = {" ns", " µs", " ms", " s"};

void timeline_put_length(struct buffer *out, uint64_t nanoseconds)
{
    put_scaled(out, (double)nanoseconds, time_units);
}

void timeline_put_weight(struct buffer *out, const tbt_report *timeline, double weight)
{
    static const char *const multiples[] = {"", " k", " M", " G"};
    for (uint64_t i = count_at(timeline, "decimals"); i > 0; i--)
        weight /= 10;
    buffer_put_text(out, weight < 0 ? "-" : "");
    bool is_time = says(timeline, "unit", "nanoseconds") && weight != 0;
    put_scaled(out, weight < 0 ? -weight : weight, is_time ? time_units : multiples);
}

static void put_count(struct buffer *out, uint64_t count)
{
    uint64_t group = 1;
    while (count / group >= 1000)
        group *= 1000;
    buffer_put_decimal(out, count / group);
    while ((group /= 1000) > 0)
        buffer_printf(out, ",%03" PRIu64, count / group % 1000);
}

static void put_amounts(struct buffer *out, const tbt_report *timeline, const tbt_report *part)
{
    uint64_t samples = count_at(part, "samples");
    double weight = tbt_report_real(tbt_report_get(part, "weight"));
    put_count(out, samples);
    buffer_printf(out, " %s%s", says(timeline, "event", SPAN_EVENT) ? "span" : "sample",
                  samples == 1 ? "" : "s");
    if (weight == (double)samples)
        return;
    buffer_put_text(out, ", weighing ");
    timeline_put_weight(out, timeline, weight);
    const char *unit = tbt_report_text(tbt_report_get(timeline, "unit"));
    if (unit && !says(timeline, "unit", "nanoseconds")) {
        buffer_put_u8(out, ' ');
        escape_xml(out, bytes_of_text(unit));
    }
}

void timeline_put_summary(struct buffer *out, const tbt_report *timeline)
{
    const char *event = tbt_report_text(tbt_report_get(timeline, "event"));
    timeline_put_name(out, event ? event : "All events", 60);
    buffer_put_text(out, " in steps of ");
    timeline_put_length(out, count_at(timeline, "step_ns"));
    buffer_put_text(out, " · ");
    put_amounts(out, timeline, timeline);
    buffer_put_text(out, count_at(timeline, "coarse") ? " · from the index alone" : "");
}

void timeline_put_step(struct buffer *out, const tbt_report *timeline, const tbt_report *step)
{
    const char *top = tbt_report_text(tbt_report_get(step, "top"));
    buffer_put_text(out, "From ");
    timeline_put_time(out, count_at(step, "start_ns"), count_at(timeline, "end_ns"));
    buffer_put_text(out, ": ");
    put_amounts(out, timeline, step);
    if (top) {
        buffer_put_text(out, "\nHeaviest: ");
        escape_xml(out, bytes_of_text(top));
    }
    if (count_at(step, "lost_samples"))
        buffer_printf(out, "\nLost samples: %" PRIu64, count_at(step, "lost_samples"));
    else if (count_at(step, "losses"))
        buffer_put_text(out, "\nSamples were lost here");
}

void timeline_put_untimed(struct buffer *out, const tbt_report *timeline)
{
    const tbt_report *untimed = tbt_report_get(timeline, "untimed");
    if (count_at(untimed, "lost_samples")) {
        buffer_put_text(out, " Samples lost at unknown times: ");
        put_count(out, count_at(untimed, "lost_samples"));
        buffer_put_u8(out, '.');
    } else if (count_at(untimed, "losses")) {
        buffer_put_text(out, " Samples were lost at unknown times.");
    }
}
