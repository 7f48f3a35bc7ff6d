/* A bucket is a double's exponent with the first bits of its fraction. */
#include "libtrace/stages/thinning/histogram.h"

#include <math.h>
#include <string.h>

#include "libtrace/base/array.h"

enum {
    IGNORED_BITS = 48,
    BUCKET_OF_ONE = 1023 * HISTOGRAM_STEPS,
};

void histogram_add(struct histogram *histogram, double value, uint64_t weight)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t bucket = (bits >> IGNORED_BITS) - BUCKET_OF_ONE;
    histogram->weights[MIN(bucket, (uint64_t)HISTOGRAM_BUCKETS - 1)] += weight;
    histogram->total += weight;
}

static double start_of(int bucket)
{
    return ldexp(1 + (double)(bucket % HISTOGRAM_STEPS) / HISTOGRAM_STEPS,
                 bucket / HISTOGRAM_STEPS);
}

double histogram_threshold(const struct histogram *histogram, uint64_t quota)
{
    for (int bucket = HISTOGRAM_BUCKETS; bucket-- > 0;) {
        uint64_t weight = histogram->weights[bucket];
        if (weight > quota) {
            double end = start_of(bucket + 1);
            return end - (end - start_of(bucket)) * (double)quota / (double)weight;
        }
        quota -= weight;
    }
    return 0;
}

double histogram_soft_threshold(const struct histogram *histogram, double quota)
{
    double below = 0; /* the sum of the values in the buckets so far */
    double above = (double)histogram->total;
    if (quota >= above)
        return 0;
    for (int bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        below += start_of(bucket) * (double)histogram->weights[bucket];
        above -= (double)histogram->weights[bucket];
        if (above < quota && below <= start_of(bucket + 1) * (quota - above))
            return below / (quota - above);
    }
    return start_of(HISTOGRAM_BUCKETS);
}
