/* The types of events that tbtool adds to a recording. Each starts with the field startTime. */
#ifndef FORMATS_JFR_STRUCTURE_OWN_H
#define FORMATS_JFR_STRUCTURE_OWN_H

#define JFR_OWN_PREFIX "tbtool."

/* Stands just before a sample of the same time, and has its `weight`. */
#define JFR_OWN_WEIGHT JFR_OWN_PREFIX "SampleWeight"

/* Says by what `factor` an `event` was thinned, and what `each` of its samples weighed before. */
#define JFR_OWN_THINNING JFR_OWN_PREFIX "Thinning"

/* Has `notes`: those of model/loss_notes.h, in hexadecimal. */
#define JFR_OWN_LOSSES JFR_OWN_PREFIX "Losses"

#endif
