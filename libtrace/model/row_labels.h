/* The labels of a row, as users write them. */
#ifndef LIBTRACE_MODEL_ROW_LABELS_H
#define LIBTRACE_MODEL_ROW_LABELS_H

#include "libtrace/model/batch.h"

/* Appends KEY=VALUE for each, with spaces between; with `only_text`, not those that are numbers. */
void row_labels_put(const tbt_batch *batch, const struct sample *row, bool only_text,
                    struct buffer *out);

/* Whether the row has, for each key among the `count` wanted, one of the wanted values. */
bool row_labels_match(const tbt_batch *batch, const struct sample *row,
                      const struct wanted_label *wanted, size_t count);

#endif
