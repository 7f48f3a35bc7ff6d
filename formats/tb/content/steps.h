/* The steps in time from row to row. A timer's are few, and so are listed once and then named. */
#ifndef FORMATS_TB_CONTENT_STEPS_H
#define FORMATS_TB_CONTENT_STEPS_H

#include "formats/tb/content/planes.h"

/* Replaces each step of a list that is not empty by its number in the column of steps, which it
 * writes; or by 0, and puts the step in the columns of time. */
void steps_number(struct number_list *steps, struct columns *columns);

#endif
