/* Without -k, perf has the scheduler's clock, which no program can read. It starts with the
 * monotonic clock and drifts from it only as far as that one is corrected. */
#include "formats/perf/reading/live_clock.h"

#include <sys/utsname.h>
#include <time.h>

#include "libtrace/io/file.h"

#define LONGEST_DELAY_NS UINT64_C(60000000000)

enum {
    DRIFT = 10000, /* the clocks part by at most one in so many */
};

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return file_date(now);
}

static bool is_of_this_host(const struct perf_run *run)
{
    struct utsname system;
    return uname(&system) == 0 &&
           strcmp(system.nodename, run_text(run->session->catalog, run->number, PROPERTY_HOST)) ==
               0;
}

/* It is stored as the feature that -k makes perf write, so a perf.data keeps it too. */
void live_clock_supply(struct perf_run *run, uint64_t latest, tbt_batch *batch)
{
    struct catalog *catalog = run->session->catalog;
    struct feature_set *features = &run->header.features;
    uint64_t now = read_clock(CLOCK_MONOTONIC), wall = read_clock(CLOCK_REALTIME);
    if (features->of[FEATURE_CLOCK_DATA] || !is_of_this_host(run) ||
        MAX(now, latest) - MIN(now, latest) > LONGEST_DELAY_NS + now / DRIFT)
        return;
    /* No sample is from the future. */
    feature_put_clock(features, catalog, run->header.layout.order, wall, MAX(now, latest));
    run->is_stale = true;
    perf_run_publish(run, batch);
}
