/* Spells out counts, sizes and durations. */
#include "tools/printing/words.h"

#include <inttypes.h>

struct words say_count(uint64_t count)
{
    char digits[sizeof "18446744073709551615"];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct words words = {{0}};
    char *end = words.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return words;
}

struct words say_size(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    struct words words;
    if (bytes < 1024) {
        snprintf(words.text, sizeof words.text, "%" PRIu64 " byte%s", bytes, plural(bytes));
        return words;
    }
    double value = (double)bytes / 1024;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    snprintf(words.text, sizeof words.text, "%.1f %s", value, units[unit]);
    return words;
}

struct words say_length(uint64_t nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (double)nanoseconds;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
        value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    struct words words;
    snprintf(words.text, sizeof words.text, "%.*f %s", decimals, value, units[unit]);
    return words;
}

struct words say_duration(uint64_t nanoseconds)
{
    /* This would round to no milliseconds at all. */
    if (nanoseconds > 0 && nanoseconds < 50000)
        return say_length(nanoseconds);
    struct words words;
    double seconds = (double)nanoseconds / 1e9;
    uint64_t whole = nanoseconds / 1000000000;
    if (seconds < 1)
        snprintf(words.text, sizeof words.text, "%.1f ms", seconds * 1e3);
    else if (seconds < 120)
        snprintf(words.text, sizeof words.text, "%.1f s", seconds);
    else if (seconds < 7200)
        snprintf(words.text, sizeof words.text, "%" PRIu64 " min %" PRIu64 " s", whole / 60,
                 whole % 60);
    else
        snprintf(words.text, sizeof words.text, "%" PRIu64 " h %" PRIu64 " min", whole / 3600,
                 whole / 60 % 60);
    return words;
}
