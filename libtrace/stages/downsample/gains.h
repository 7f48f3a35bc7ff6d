/* The weight that each function or address has gained by thinning: a map from its number to that
 * weight, modulo 2^64. */
#ifndef LIBTRACE_STAGES_DOWNSAMPLE_GAINS_H
#define LIBTRACE_STAGES_DOWNSAMPLE_GAINS_H

#include "libtrace/base/map.h"

/* The most that one has gained or lost. */
uint64_t gains_largest(const struct map *gains);

/* A run can have any number of addresses, so those that have changed least are forgotten. */
void gains_forget_small(struct map *gains);

#endif
