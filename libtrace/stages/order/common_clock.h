/* Puts runs of samples from several hosts or boots on one clock: the one that started first, so
 * that no time becomes negative. A run without a wall clock keeps its times. */
#ifndef LIBTRACE_STAGES_ORDER_COMMON_CLOCK_H
#define LIBTRACE_STAGES_ORDER_COMMON_CLOCK_H

#include "libtrace/stages/order/sorter.h"

/* `runs` has the numbers of the sorter's runs as its keys. Where their clocks differ, this moves
 * the items to `spare`, and changes the runs' descriptions. `*sorted` is the one that has them. */
TBT_MUST_CHECK tbt_status common_clock_impose(struct sorter *sorter, const struct map *runs,
                                              struct sorter *spare, struct sorter **sorted);

#endif
