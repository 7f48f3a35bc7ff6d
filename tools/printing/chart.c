/* Shares, weights, bars and timelines. */
#include "tools/printing/chart.h"

#include <string.h>

/* Block characters come in eighths. */
enum {
    STEPS = 8
};

struct words say_share(double part, double whole)
{
    struct words words;
    snprintf(words.text, sizeof words.text, "%.1f%%", whole > 0 ? 100.0 * part / whole : 0.0);
    return words;
}

struct words say_weight(const tbt_report *event)
{
    const char *unit = text_at(event, "unit");
    bool is_time = strcmp(unit, "nanoseconds") == 0;
    double value = real_at(event, "weight");
    uint64_t magnitude = value < 0 ? (uint64_t)-value : number_at(event, "weight");
    struct words number = is_time ? say_duration(magnitude) : say_count(magnitude);
    uint64_t decimals = number_at(event, "decimals");
    double one = 1;
    for (uint64_t i = 0; i < decimals; i++)
        one *= 10;
    if (decimals)
        snprintf(number.text, sizeof number.text, "%.15g", (double)magnitude / one);
    unit = is_time && !decimals ? "" : unit;
    struct words words;
    snprintf(words.text, sizeof words.text, "%s%.26s%s%.19s", value < 0 ? "-" : "", number.text,
             *unit ? " " : "", unit);
    return words;
}

/* From 0 to `steps`; only 0 gives 0. */
static int scale(uint64_t value, uint64_t most, int steps)
{
    if (value == 0 || value >= most)
        return value ? steps : 0;
    int scaled = (int)((double)value / (double)most * steps + 0.5);
    return scaled ? scaled : 1;
}

void chart_bar(FILE *stream, uint64_t value, uint64_t most, int width)
{
    static const char *const blocks[STEPS + 1] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    bool has_blocks = terminal_has_unicode();
    int left = scale(value, most, width * STEPS);
    for (int column = 0; column < width; column++) {
        int filled = left < STEPS ? left : STEPS;
        fputs(has_blocks ? blocks[filled] : filled >= STEPS / 2 ? "#" : filled ? "." : " ", stream);
        left -= filled;
    }
}

void chart_line(FILE *stream, const tbt_report *values)
{
    static const char *const blocks[STEPS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const marks[STEPS + 1] = {" ", "_", ".", ":", "-", "=", "+", "*", "#"};
    const char *const *levels = terminal_has_unicode() ? blocks : marks;
    uint64_t most = 0;
    for (size_t i = 0; i < tbt_report_count(values); i++) {
        uint64_t value = tbt_report_integer(tbt_report_at(values, i));
        most = value > most ? value : most;
    }
    for (size_t i = 0; i < tbt_report_count(values); i++)
        fputs(levels[scale(tbt_report_integer(tbt_report_at(values, i)), most, STEPS)], stream);
}
