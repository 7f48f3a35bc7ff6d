/* Finds how often the JVM was told to take its samples. */
#ifndef FORMATS_JFR_READING_SETTINGS_H
#define FORMATS_JFR_READING_SETTINGS_H

#include "formats/jfr/reading/names.h"

/* Gives the run PROPERTY_SAMPLED_EACH for its events, as far as the chunk says it. */
void jfr_learn_intervals(struct jfr_names *names, uint32_t run);

#endif
