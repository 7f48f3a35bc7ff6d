/* Parses dates and times of day, and finds the day for the latter. */
#include "libtrace/base/wall_time.h"

#include <string.h>
#include <time.h>

#define SECOND UINT64_C(1000000000)

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    FIRST_YEAR = 1970,
    LAST_YEAR = 2500, /* nanoseconds in 64 bits reach a little further */
    YEAR_OF_TM = 1900,
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool take_one_of(const char **text, const char *characters)
{
    bool is_there = **text && strchr(characters, **text);
    *text += is_there;
    return is_there;
}

static bool take_number(const char **text, int fewest_digits, int most_digits, int largest,
                        int *number)
{
    int digits = 0;
    for (*number = 0; digits < most_digits && is_digit(**text); digits++)
        *number = *number * 10 + *(*text)++ - '0';
    return digits >= fewest_digits && *number <= largest;
}

static bool take_date(const char **text, struct tm *date)
{
    if (!take_number(text, 4, 4, LAST_YEAR, &date->tm_year) || date->tm_year < FIRST_YEAR ||
        !take_one_of(text, "-") || !take_number(text, 2, 2, 12, &date->tm_mon) ||
        !take_one_of(text, "-") || !take_number(text, 2, 2, 31, &date->tm_mday))
        return false;
    date->tm_year -= YEAR_OF_TM;
    date->tm_mon--;
    struct tm normal = *date;
    return timegm(&normal) >= 0 && normal.tm_mon == date->tm_mon;
}

static bool take_clock(const char **text, struct tm *clock, uint64_t *fraction)
{
    if (!take_number(text, 1, 2, 23, &clock->tm_hour) || !take_one_of(text, ":") ||
        !take_number(text, 2, 2, 59, &clock->tm_min))
        return false;
    if (!take_one_of(text, ":"))
        return true;
    if (!take_number(text, 2, 2, 60, &clock->tm_sec))
        return false;
    if (!take_one_of(text, ".,"))
        return true;
    const char *start = *text;
    for (uint64_t unit = SECOND / 10; is_digit(**text); unit /= 10)
        *fraction += unit * (uint64_t)(*(*text)++ - '0');
    return *text > start;
}

static bool take_zone(const char **text, int *seconds_east)
{
    if (take_one_of(text, "Zz"))
        return true;
    int sign = **text == '-' ? -1 : 1, hours, minutes = 0;
    if (!take_one_of(text, "+-") || !take_number(text, 2, 2, 23, &hours))
        return false;
    if ((take_one_of(text, ":") || **text) && !take_number(text, 2, 2, 59, &minutes))
        return false;
    *seconds_east = sign * (hours * HOUR + minutes * MINUTE);
    return true;
}

bool wall_time_parse(const char *text, struct wall_time *time)
{
    struct tm fields = {.tm_isdst = -1};
    uint64_t fraction = 0;
    int east = 0;
    bool has_date = strspn(text, "0123456789") == 4;
    if (has_date && !take_date(&text, &fields))
        return false;
    if ((!has_date || take_one_of(&text, "Tt ")) && !take_clock(&text, &fields, &fraction))
        return false;
    bool has_zone = *text != 0;
    if (has_zone && (!take_zone(&text, &east) || *text))
        return false;
    time_t seconds =
        (fields.tm_hour * HOUR + fields.tm_min * MINUTE + fields.tm_sec - east + DAY) % DAY;
    if (has_date)
        seconds = has_zone ? timegm(&fields) - east : mktime(&fields);
    *time = (struct wall_time){has_date ? WALL_TIME_DATED : WALL_TIME_OF_DAY,
                               seconds < 0 ? 0 : (uint64_t)seconds * SECOND + fraction, has_zone};
    return true;
}

/* Days differ in length where there is summer time, so this goes by the calendar. */
static uint64_t on_day(struct wall_time time, uint64_t moment, int days_later)
{
    time_t seconds = (time_t)(moment / SECOND);
    struct tm fields = {0};
    (time.has_zone ? gmtime_r : localtime_r)(&seconds, &fields);
    int of_day = (int)(time.nanoseconds / SECOND);
    fields.tm_mday += days_later;
    fields.tm_hour = of_day / HOUR;
    fields.tm_min = of_day % HOUR / MINUTE;
    fields.tm_sec = of_day % MINUTE;
    fields.tm_isdst = -1;
    seconds = time.has_zone ? timegm(&fields) : mktime(&fields);
    return seconds < 0 ? 0 : (uint64_t)seconds * SECOND + time.nanoseconds % SECOND;
}

uint64_t wall_time_before(struct wall_time time, uint64_t moment)
{
    if (time.kind != WALL_TIME_OF_DAY)
        return time.nanoseconds;
    uint64_t same_day = on_day(time, moment, 0);
    return same_day <= moment ? same_day : on_day(time, moment, -1);
}

uint64_t wall_time_after(struct wall_time time, uint64_t moment)
{
    if (time.kind != WALL_TIME_OF_DAY)
        return time.nanoseconds;
    uint64_t same_day = on_day(time, moment, 0);
    return same_day > moment ? same_day : on_day(time, moment, 1);
}
