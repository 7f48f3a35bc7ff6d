/* Shares, weights, bars and timelines. */
#include "tools/printing/chart.h"

#include <string.h>

/* Block characters come in eighths. */
enum {
    STEPS = 8
};

struct words say_share(uint64_t part, uint64_t whole)
{
    struct words words;
    snprintf(words.text, sizeof words.text, "%.1f%%",
             whole ? 100.0 * (double)part / (double)whole : 0.0);
    return words;
}

struct words say_weight(const tbt_report *event)
{
    const char *unit = text_at(event, "unit");
    if (strcmp(unit, "nanoseconds") == 0)
        return say_duration(number_at(event, "weight"));
    struct words words = say_count(number_at(event, "weight"));
    size_t length = strlen(words.text);
    if (*unit)
        snprintf(words.text + length, sizeof words.text - length, " %s", unit);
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
