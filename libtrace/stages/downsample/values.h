/* Picking among rows that have several values. Each value counts as its share of its column, and
 * the balance keeps an account for each column. `sums` and `totals` are maps from an event to the
 * sum of its values: in some rows, and in their whole pool. */
#ifndef LIBTRACE_STAGES_DOWNSAMPLE_VALUES_H
#define LIBTRACE_STAGES_DOWNSAMPLE_VALUES_H

#include "libtrace/base/map.h"
#include "libtrace/stages/downsample/balance.h"

/* Adds all of the row's values. False when out of memory. */
bool values_add(struct map *sums, const tbt_batch *batch, const struct sample *row);

/* The sum of the row's shares. */
double values_mass(const struct map *totals, const tbt_batch *batch, const struct sample *row);

/* How much a row with these features is owed of the columns, weighed by the shares in `sums`. */
double values_owed(const struct balance *balance, const struct map *totals, const struct map *sums,
                   struct span features);

/* Notes that the features are owed the row's shares, times `scale`. */
void values_owe(struct balance *balance, const struct map *totals, const tbt_batch *batch,
                const struct sample *row, struct span features, double scale);

/* Gives the row the sums as its values. */
void values_replace(const struct map *sums, tbt_batch *batch, struct sample *row);

#endif
