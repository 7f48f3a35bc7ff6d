/* A run's losses as a few bytes, for outputs in formats that have no place of their own for them.
 */
#ifndef LIBTRACE_MODEL_LOSS_NOTES_H
#define LIBTRACE_MODEL_LOSS_NOTES_H

#include "libtrace/model/batch.h"

/* A zeroed one is empty. */
struct loss_notes {
    struct buffer listed;
    /* Sums of those for which there is no room: by salvages, by the recorder. */
    struct loss rest[2];
    bool has_unknown_rest;
};

void loss_notes_add(struct loss_notes *notes, const struct catalog *catalog,
                    const struct record *loss);

/* Completes `listed`, which the caller releases. */
void loss_notes_finish(struct loss_notes *notes, const struct catalog *catalog);

/* Adds the listed losses to the batch. */
void loss_notes_recall(struct bytes listed, tbt_batch *batch);

#endif
