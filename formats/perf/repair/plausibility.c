/* Judges a sample's time, period and ids. */
#include "formats/perf/repair/plausibility.h"

#define SECOND UINT64_C(1000000000)
#define NEAR (2 * SECOND)
#define LONGEST_SILENCE (7 * 24 * 3600 * SECOND)
#define ORDINARY_PERIOD (UINT64_C(1) << 32)
#define IMPOSSIBLE_PERIOD (UINT64_C(1) << 56)

enum {
    CLOCK_PERIOD_SLACK = 10, /* as a shift */
    PERIOD_SLACK = 12,
};

static bool is_near(uint64_t time, uint64_t other)
{
    return other != ABSENT && (time > other ? time - other : other - time) <= NEAR;
}

static bool is_outside(uint64_t time, struct time_range range, uint64_t slack)
{
    return range.first != ABSENT && ((time < range.first && range.first - time > slack) ||
                                     (time > range.last && time - range.last > slack));
}

/* The header's word counts for more than the neighbours'. And only the times of samples are ever
 * judged, so another record's is not enough by itself. */
static bool is_far_from_all(const struct plausibility *plausibility, uint64_t time,
                            uint64_t next_time, bool next_is_sample)
{
    struct time_range around = plausibility->seen;
    bool is_declared = plausibility->declared.first != ABSENT;
    if (is_declared ? !is_outside(time, plausibility->declared, 0)
                    : around.first == ABSENT && !next_is_sample)
        return false;
    time_range_include(&around, next_time);
    return is_outside(time, around, LONGEST_SILENCE);
}

/* Each CPU's buffer is written on its own, so times jump both ways, by hours on an idle machine. A
 * time is doubted only if it is also far from both neighbours', and not between them. */
static bool time_is_possible(const struct plausibility *plausibility,
                             const struct perf_layout *layout, uint64_t time,
                             struct bytes following)
{
    if (time == ABSENT || is_near(time, plausibility->previous_time))
        return true;
    struct perf_record next;
    uint64_t next_time =
        record_parse(layout, following, &next) == VERDICT_VALID ? next.time : ABSENT;
    if (is_near(time, next_time) ||
        (next_time != ABSENT && plausibility->previous_time <= time && time <= next_time))
        return true;
    bool is_late = plausibility->watermark > 5 * NEAR && time < plausibility->watermark - 5 * NEAR;
    bool is_undeclared = is_outside(time, plausibility->declared, NEAR) &&
                         is_outside(time, plausibility->seen, NEAR);
    return !is_late && !is_undeclared &&
           !is_far_from_all(plausibility, time, next_time, next.type == TYPE_SAMPLE);
}

static bool period_is_possible(const struct plausibility *plausibility,
                               const struct perf_attr *attr, uint64_t period)
{
    bool by_frequency = attr->flags & ATTR_FREQUENCY;
    if (period <= plausibility->greatest_period || (!by_frequency && period / 2 <= attr->period))
        return true;
    if (attr_is_clock(attr) && attr->period > 0)
        return period >> CLOCK_PERIOD_SLACK <= attr_period(attr);
    /* The period of a tracepoint or a BPF program may be any amount that it counts. */
    bool may_leap = attr->type == EVENT_TYPE_TRACEPOINT || attr_is_bpf_output(attr) ||
                    attr->period == 0 || plausibility->greatest_period == 0;
    return period < ORDINARY_PERIOD || period >> PERIOD_SLACK <= plausibility->greatest_period ||
           (may_leap && period < IMPOSSIBLE_PERIOD);
}

bool period_suits_event(const struct perf_record *record)
{
    return record->event->attr.type == EVENT_TYPE_RAW ||
           period_is_possible(&FRESH_PLAUSIBILITY, &record->event->attr, record->sample.period);
}

const char *plausibility_judge(struct plausibility *plausibility, const struct perf_layout *layout,
                               const struct perf_record *record, const struct bytes *following)
{
    /* Linux's bounds say nothing about those, which may also lack a time. */
    if (plausibility->may_be_converted && record->event->attr.type == EVENT_TYPE_RAW)
        return NULL;
    if (!record_is_convincing(record))
        return "process or CPU";
    if (!period_is_possible(plausibility, &record->event->attr, record->sample.period))
        return "period";
    if (!time_is_possible(plausibility, layout, record->time, *following))
        return "time";
    plausibility->greatest_period = MAX(plausibility->greatest_period, record->sample.period);
    plausibility->previous_time = record->time;
    time_range_include(&plausibility->seen, record->time);
    return NULL;
}
