/* What a run of samples gives up to fit a size: stack memory, then context records, then the
 * recorder's other records, and only then samples. */
#ifndef LIBTRACE_JOBS_FIT_SAMPLES_H
#define LIBTRACE_JOBS_FIT_SAMPLES_H

#include "libtrace/jobs/fit.h"

extern const struct fit_policy fit_samples_policy;

#endif
