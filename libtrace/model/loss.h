/* Making and describing loss records. */
#ifndef LIBTRACE_MODEL_LOSS_H
#define LIBTRACE_MODEL_LOSS_H

#include "libtrace/model/batch.h"

/* Damage found now, with unknown times and an unknown number of samples. Set what else is known,
 * then add it with batch_add_loss. `offset` and `length` may be ABSENT. */
struct record loss_found(enum loss_kind kind, uint64_t offset, uint64_t length);

void batch_add_loss(tbt_batch *batch, struct record loss, const char *detail, ...)
    __attribute__((format(printf, 3, 4)));

/* Appends the loss to a list, under the keys of `verify --json`. */
void loss_report(const struct catalog *catalog, const struct record *loss, tbt_report *list);

#endif
