/* What a timeline gives up to fit a size: embedded source files, then bulky arguments from the
 * largest down, and only then events. Profile data and large values beside the events go where they
 * would crowd out the events. */
#ifndef LIBTRACE_JOBS_FIT_TIMELINE_H
#define LIBTRACE_JOBS_FIT_TIMELINE_H

#include "libtrace/jobs/fit_trial.h"
#include "libtrace/stages/thinning/thin.h"

/* The survey has been given all batches of the tape. The reader borrows both; free it even after a
 * failure. */
TBT_MUST_CHECK tbt_status fit_timeline(const struct trials *trials, struct tape *tape,
                                       struct row_survey *survey, tbt_reader **reader);

#endif
