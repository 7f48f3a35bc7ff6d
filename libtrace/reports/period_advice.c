/* Advises a period from the speed at which an event occurred. */
#include "libtrace/reports/period_advice.h"

enum {
    FEWEST_TO_ADVISE_ON = 20, /* samples */
    IDLE_PART = 5,            /* a run that is busy for less than one part in so many has slept */
};

static const double nanoseconds_a_second = 1e9;

/* How fast the event occurs on one busy CPU, if that goes without saying; else 0. */
static double natural_speed(const struct advised_run *run, const struct event *event)
{
    const char *name = catalog_text(run->catalog, event->name);
    if (strcmp(catalog_text(run->catalog, event->unit), "nanoseconds") == 0)
        return nanoseconds_a_second;
    bool counts_cycles =
        strcmp(name, "cycles") == 0 || bytes_start_with(bytes_of_text(name), "CPU_CLK_UNHALTED");
    return counts_cycles ? (double)run->cpu_hz : 0;
}

/* Only perf, OProfile and VTune's hardware sampling take a period for each event. VTune's user-mode
 * sampling does not, also when it is read from a database. A collector's run names no format. */
static bool takes_period(const struct catalog *catalog, const struct event *event)
{
    static const char *const formats[] = {"perf",     "perf-script", "tb6", "vtune-database",
                                          "oprofile", "opreport",    ""};
    if (strcmp(catalog_text(catalog, event->name), "cpu-time") == 0)
        return false;
    const char *format = catalog_text(catalog, catalog_run(catalog, event->run)->format);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcmp(format, formats[i]) == 0)
            return true;
    }
    return false;
}

/* The mean speed over a run that mostly slept would give far too short a period for its work. */
static bool has_slept(const struct advised_run *run, const struct event *event, double speed)
{
    const struct tally *tally = run->tally;
    if (speed * IDLE_PART < natural_speed(run, event))
        return true;
    if (tally->time.first == ABSENT)
        return false;
    uint64_t buckets = (tally->time.last >> tally->timeline.shift) - tally->timeline.first + 1;
    uint64_t busy = 0;
    for (size_t i = 0; i < TIMELINE_BUCKETS; i++)
        busy += tally->timeline.samples[i] > 0;
    return tally->samples < FEWEST_TO_ADVISE_ON || busy * IDLE_PART < MIN(buckets, tally->samples);
}

double period_advice(const struct advised_run *run, const struct event *event, uint64_t samples,
                     uint64_t weight)
{
    bool is_weighed = weight != samples || event->period || event->frequency;
    if (samples < 2 || !is_weighed || !takes_period(run->catalog, event) ||
        event->flags & (EVENT_TRACE | EVENT_AUXILIARY | EVENT_TIMELINE))
        return 0;
    double speed = run->duration ? (double)weight * nanoseconds_a_second / (double)run->duration
                                 : natural_speed(run, event);
    return speed > 0 && !has_slept(run, event, speed) ? MAX(speed / ADVISED_RATE, 1.0) : 0;
}
