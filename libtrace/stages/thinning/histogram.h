/* Weights by value, on a logarithmic scale, for turning a quota into a threshold. */
#ifndef LIBTRACE_STAGES_THINNING_HISTOGRAM_H
#define LIBTRACE_STAGES_THINNING_HISTOGRAM_H

#include <stdint.h>

enum {
    HISTOGRAM_OCTAVES = 96,
    HISTOGRAM_STEPS = 16, /* in an octave */
    HISTOGRAM_BUCKETS = HISTOGRAM_OCTAVES * HISTOGRAM_STEPS,
};

/* A zeroed one is empty. */
struct histogram {
    uint64_t weights[HISTOGRAM_BUCKETS];
    uint64_t total;
};

/* The value is at least 1. */
void histogram_add(struct histogram *histogram, double value, uint64_t weight);

/* The value from which on the weights add up to about `quota`; 0 if that is all of them. */
double histogram_threshold(const struct histogram *histogram, uint64_t quota);

/* The same, where a value below the threshold still counts in proportion to its size. */
double histogram_soft_threshold(const struct histogram *histogram, double quota);

#endif
