/* The statistics of a comparison: sampling error, the spread between runs, and the machine's speed.
 */
#include "libtrace/reports/changes/noise.h"

#include <math.h>

#include "libtrace/base/array.h"

enum {
    FEWEST_SAMPLES = 6,  /* in all runs together: a row with fewer is not tested */
    GAUGE_SAMPLES = 20,  /* in an average run, for a row that helps to tell the speed */
    FEWEST_GAUGES = 3,   /* with fewer, a row's change and the machine's look the same */
    FLOOR_DEGREES = 4,   /* of freedom, that a variance gains where sampling explains all of it */
    NORMAL_DEGREES = 200 /* from here on, Student's distribution is taken for the normal one */
};

/* The chance that noise alone makes any row of a comparison significant. */
static const double false_alarm_chance = 0.02;

/* How far a row of spans is taken to vary where no repeated run shows it: this part of its own
 * time, and this part of the whole run's. */
static const double span_doubt = 0.1;
static const double timeline_doubt = 0.001;

struct run_scale {
    double total;
    double grain; /* what one real sample weighs */
    double speed; /* what the usual row weighs here, against its mean over all runs */
};

struct vote {
    double ratio;
    double say;
};

struct judge {
    struct experiment of;
    struct run_scale *scales;
    size_t gauges;
    double gauge_samples; /* of all gauges, in an average run */
    double drift;         /* the variance of the speed among the runs of a side */
};

struct side_summary {
    double count;
    double mean;
    double spread; /* the variance between its runs */
    double floor;  /* the variance that one run has in any case */
};

/* The chance that Student's t lies further from 0, as a finite sum over powers of a cosine. */
static double chance_beyond(double t, double degrees)
{
    if (degrees >= NORMAL_DEGREES)
        return erfc(t / M_SQRT2);
    unsigned whole = (unsigned)degrees;
    bool is_odd = whole % 2;
    double angle = atan(t / sqrt(whole));
    double cosine = cos(angle);
    double term = is_odd ? cosine : 1;
    double sum = 0;
    for (unsigned power = is_odd; power + 2 <= whole; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return 1 - (is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum);
}

static const struct observation *observations_of(const struct judge *judge, size_t row)
{
    return &judge->of.observations[row * judge->of.runs];
}

static struct observation mean_of(const struct judge *judge, size_t row)
{
    const struct observation *seen = observations_of(judge, row);
    struct observation mean = {0};
    for (size_t run = 0; run < judge->of.runs; run++) {
        mean.weight += seen[run].weight / (double)judge->of.runs;
        /* A span's length is exact, so one tells as much as many samples. */
        mean.samples += seen[run].samples * (judge->of.is_timed[run] ? GAUGE_SAMPLES : 1);
    }
    mean.samples /= (double)judge->of.runs;
    return mean;
}

static void measure_runs(struct judge *judge)
{
    for (size_t run = 0; run < judge->of.runs; run++) {
        struct run_scale *scale = &judge->scales[run];
        double squares = 0;
        for (size_t row = 0; row < judge->of.rows; row++) {
            scale->total += observations_of(judge, row)[run].weight;
            squares += observations_of(judge, row)[run].squares;
        }
        scale->grain = scale->total > 0 ? squares / scale->total : 0;
        scale->speed = 1;
    }
}

static int compare_votes(const void *left, const void *right)
{
    return COMPARE(((const struct vote *)left)->ratio, ((const struct vote *)right)->ratio);
}

static double median_of(struct vote *votes, size_t count)
{
    qsort(votes, count, sizeof *votes, compare_votes);
    double left = 0;
    for (size_t i = 0; i < count; i++)
        left += votes[i].say / 2;
    size_t middle = 0;
    while (middle + 1 < count && (left -= votes[middle].say) > 0)
        middle++;
    return votes[middle].ratio;
}

/* A median is not moved by the few rows that have really changed. A row's say goes with the root
 * of its samples, so that one heavy row does not outvote all the others. */
static bool gauge_speeds(struct judge *judge)
{
    struct gauge {
        size_t row;
        struct observation mean;
    };
    ARRAY(struct gauge) gauges = {0};
    bool has_room = true;
    for (size_t row = 0; row < judge->of.rows && has_room; row++) {
        struct observation mean = mean_of(judge, row);
        if (mean.samples < GAUGE_SAMPLES || mean.weight <= 0)
            continue;
        has_room = ARRAY_PUSH(&gauges, (struct gauge){row, mean});
        judge->gauge_samples += mean.samples;
    }
    struct vote *votes = has_room ? calloc(gauges.count + 1, sizeof *votes) : NULL;
    judge->gauges = gauges.count;
    for (size_t run = 0; votes && gauges.count && run < judge->of.runs; run++) {
        for (size_t i = 0; i < gauges.count; i++) {
            const struct gauge *gauge = &gauges.items[i];
            double weight = observations_of(judge, gauge->row)[run].weight;
            votes[i] = (struct vote){weight / gauge->mean.weight, sqrt(gauge->mean.samples)};
        }
        double speed = median_of(votes, gauges.count);
        if (speed > 0)
            judge->scales[run].speed = speed;
        else
            judge->gauges = 0; /* the runs have too little in common */
    }
    has_room = votes != NULL;
    free(votes);
    ARRAY_RELEASE(&gauges);
    return has_room;
}

/* The variance that sampling alone gives a speed; a median's is larger than a mean's. */
static double speed_error(const struct judge *judge, size_t run)
{
    return judge->of.is_timed[run] || !judge->gauges ? 0 : M_PI_2 / judge->gauge_samples;
}

static void measure_drift(struct judge *judge)
{
    const size_t bounds[] = {0, judge->of.runs_before, judge->of.runs};
    double squares = 0;
    for (size_t side = 0; side < 2; side++) {
        double mean = 0;
        for (size_t run = bounds[side]; run < bounds[side + 1]; run++)
            mean += judge->scales[run].speed / (double)(bounds[side + 1] - bounds[side]);
        for (size_t run = bounds[side]; run < bounds[side + 1]; run++)
            squares += pow(judge->scales[run].speed / mean - 1, 2);
    }
    judge->drift = MAX(squares / (double)(judge->of.runs - 2) - speed_error(judge, 0), 0);
}

/* The variance of a row's weight in one run, if nothing has changed and its true weight is `level`.
 */
static double floor_of(const struct judge *judge, const struct observation *seen, size_t run,
                       double level)
{
    const struct run_scale *scale = &judge->scales[run];
    if (!judge->of.is_timed[run])
        return level * MAX(scale->grain, seen->weight > 0 ? seen->squares / seen->weight : 0);
    double least = pow(timeline_doubt * scale->total, 2);
    if (judge->of.runs > 2 || seen->samples <= 0)
        return least;
    double unevenness = MAX(seen->squares - seen->weight * seen->weight / seen->samples, 0);
    return least + unevenness + pow(span_doubt * seen->weight, 2);
}

/* With `is_levelled`, each run is as it would have been at the mean speed. */
static struct side_summary summarise(const struct judge *judge, size_t row, bool is_after,
                                     bool is_levelled)
{
    const struct observation *seen = observations_of(judge, row);
    size_t first = is_after ? judge->of.runs_before : 0;
    size_t end = is_after ? judge->of.runs : judge->of.runs_before;
    double level = mean_of(judge, row).weight;
    struct side_summary side = {0};
    for (size_t run = first; run < end; run++) {
        double speed = is_levelled ? judge->scales[run].speed : 1;
        double weight = seen[run].weight / speed;
        double step = weight - side.mean;
        side.mean += step / ++side.count;
        side.spread += step * (weight - side.mean);
        side.floor += floor_of(judge, &seen[run], run, level) / speed;
        side.floor += is_levelled ? level * level * speed_error(judge, run) : 0;
    }
    side.spread /= MAX(side.count - 1, 1);
    side.floor /= side.count;
    return side;
}

/* The chance of so large a difference from noise alone. `shared` is a variance that more runs do
 * not shrink. A side of one run borrows the other's spread. */
static double chance_of(struct side_summary before, struct side_summary after, double shared)
{
    double fewer = MIN(before.count, after.count);
    double floor = before.floor / before.count + after.floor / after.count;
    double spread = (before.count > 1 ? before : after).spread / before.count +
                    (after.count > 1 ? after : before).spread / after.count;
    double variance = MAX(spread, floor) + shared;
    if (variance <= 0)
        return 1;
    double degrees = fewer > 1 ? 2 * (fewer - 1) : before.count + after.count - 2;
    degrees = degrees > 0 ? degrees + FLOOR_DEGREES * floor / variance : NORMAL_DEGREES;
    return chance_beyond(fabs(after.mean - before.mean) / sqrt(variance), degrees);
}

/* A row may differ as it stands, by more than the speed drifts. Or it may differ from the other
 * rows, which shows even on a machine that drifts a lot. In that case it must also have moved the
 * same way as it stands, or a row that stayed while all others shrank would count as grown. */
static bool differs(const struct judge *judge, size_t row, double threshold)
{
    struct side_summary before = summarise(judge, row, false, false);
    struct side_summary after = summarise(judge, row, true, false);
    double shared = judge->drift * pow(MIN(before.mean, after.mean), 2);
    if (judge->gauges < FEWEST_GAUGES)
        return chance_of(before, after, shared) < threshold;
    if (chance_of(before, after, shared) < threshold / 2)
        return true;
    double change = after.mean - before.mean;
    before = summarise(judge, row, false, true);
    after = summarise(judge, row, true, true);
    return chance_of(before, after, 0) < threshold / 2 && change / (after.mean - before.mean) > 0.5;
}

static bool is_testable(const struct judge *judge, size_t row)
{
    return mean_of(judge, row).samples * (double)judge->of.runs >= FEWEST_SAMPLES;
}

bool noise_judge(const struct experiment *experiment, bool *is_significant)
{
    struct judge judge = {*experiment, .scales = calloc(experiment->runs, sizeof *judge.scales)};
    if (!judge.scales)
        return false;
    measure_runs(&judge);
    bool has_room = true;
    if (experiment->runs > 2) {
        has_room = gauge_speeds(&judge);
        measure_drift(&judge);
    }
    size_t tested = 0;
    for (size_t row = 0; row < experiment->rows; row++)
        tested += is_testable(&judge, row);
    for (size_t row = 0; row < experiment->rows; row++)
        is_significant[row] =
            is_testable(&judge, row) && differs(&judge, row, false_alarm_chance / (double)tested);
    free(judge.scales);
    return has_room;
}
