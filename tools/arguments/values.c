/* Parses counts, sizes and times. */
#include "tools/arguments/values.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct unit {
    const char *name;
    uint64_t scale;
};

#define DIGITS "0123456789"

bool parse_count(const char *text, uint64_t *count)
{
    errno = 0;
    *count = strtoull(text, NULL, 10);
    return *text && !text[strspn(text, DIGITS)] && errno == 0;
}

bool parse_real(const char *text, double *real)
{
    char *end;
    *real = strtod(text, &end);
    return !text[strspn(text, DIGITS ".")] && !*end && *real > 0 && *real < 1e18;
}

bool parse_percent(const char *text, double *percent)
{
    char *end;
    *percent = strtod(text, &end);
    return end > text && end == text + strspn(text, DIGITS ".") && (!*end || strcmp(end, "%") == 0);
}

/* In integers, so that 0.1s is exactly 100,000,000 ns. */
static bool scale_decimal(const char *text, size_t length, uint64_t scale, uint64_t *value)
{
    size_t whole_digits = strspn(text, DIGITS);
    errno = 0;
    uint64_t whole = whole_digits ? strtoull(text, NULL, 10) : 0;
    uint64_t fraction = 0;
    for (size_t i = length; i > whole_digits + 1; i--) {
        if (text[i - 1] == '.')
            return false;
        fraction = (fraction + (uint64_t)(text[i - 1] - '0') * scale) / 10;
    }
    return errno == 0 && (whole_digits > 0 || length > 1) &&
           !__builtin_mul_overflow(whole, scale, value) &&
           !__builtin_add_overflow(*value, fraction, value);
}

static bool parse_with_unit(const char *text, const struct unit *units, uint64_t *value)
{
    size_t length = strspn(text, DIGITS ".");
    for (; units->name; units++) {
        if (strcasecmp(text + length, units->name) == 0)
            return scale_decimal(text, length, units->scale, value);
    }
    return false;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {
        {"", 1},
        {"B", 1},
        {"K", 1ULL << 10},
        {"KB", 1ULL << 10},
        {"KiB", 1ULL << 10},
        {"M", 1ULL << 20},
        {"MB", 1ULL << 20},
        {"MiB", 1ULL << 20},
        {"G", 1ULL << 30},
        {"GB", 1ULL << 30},
        {"GiB", 1ULL << 30},
        {"T", 1ULL << 40},
        {"TB", 1ULL << 40},
        {"TiB", 1ULL << 40},
        {NULL, 0},
    };
    return parse_with_unit(text, units, bytes) && *bytes > 0;
}

bool parse_time(const char *text, uint64_t *nanoseconds)
{
    static const struct unit units[] = {
        {"ns", 1},
        {"us", 1000},
        {"ms", 1000000},
        {"s", 1000000000},
        {"", 1000000000},
        {"m", 60000000000},
        {"min", 60000000000},
        {"h", 3600000000000},
        {"d", 86400000000000},
        {NULL, 0},
    };
    return parse_with_unit(text, units, nanoseconds);
}

/* A wrong guess would delete a history, so a unit is needed, and "m" differs from "M". */
bool parse_retention(const char *text, tbt_option *option, uint64_t *amount)
{
    const char *unit = text + strspn(text, DIGITS ".");
    bool is_size = strcmp(unit, "m") != 0 && parse_size(text, amount);
    *option = is_size ? TBT_OPTION_KEEP_SIZE : TBT_OPTION_KEEP_TIME;
    return *unit && (is_size || (parse_time(text, amount) && *amount > 0));
}

bool parse_grouping(const char *text, tbt_grouping *grouping)
{
    static const char *const names[] = {
        [TBT_BY_FUNCTION] = "function", [TBT_BY_MODULE] = "module", [TBT_BY_PROCESS] = "process",
        [TBT_BY_THREAD] = "thread",     [TBT_BY_CPU] = "cpu",       [TBT_BY_ADDRESS] = "address",
        [TBT_BY_EVENT] = "event",       [TBT_BY_LINE] = "line",     [TBT_BY_HOST] = "host",
        [TBT_BY_RUN] = "run",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i] && strcmp(text, names[i]) == 0) {
            *grouping = (tbt_grouping)i;
            return true;
        }
    }
    return false;
}
