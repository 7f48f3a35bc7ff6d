/* The running error that downsampling has made in each caller, module, thread, CPU, label and
 * stretch of time.
 *
 * Each of these is a feature, and a sample has several. Keeping the sample whose features are owed
 * the most weight cancels errors that would otherwise add up. Features are hashed into a table of
 * fixed size, where a collision costs a little accuracy and nothing else. */
#ifndef LIBTRACE_STAGES_DOWNSAMPLE_BALANCE_H
#define LIBTRACE_STAGES_DOWNSAMPLE_BALANCE_H

#include "libtrace/model/batch.h"

/* A sample's last features are the surroundings of its innermost frame. They settle the strata that
 * two functions share, where many callers would otherwise outvote them. */
enum {
    LEAF_FEATURES = 3,
    LEAF_EMPHASIS = 4,
    BALANCED_FRAMES = 128, /* the innermost of a stack */
};

/* Where a frame is, in terms that hold across processes as far as they are known. */
struct location {
    uint64_t space; /* a hash of the module or process */
    uint64_t offset;
};

struct location balance_locate(const tbt_batch *batch, const struct frame *frame, uint32_t pid);

/* A zeroed balance is even. */
struct balance {
    ARRAY(float) owed;    /* by feature, in kept samples */
    ARRAY(uint16_t) seen; /* by feature: the stamp of the last sample that had it */
    uint16_t stamp;
    ARRAY(uint16_t) features; /* of the window's samples, one after the other */
    ARRAY(struct frame_features) of_frames;
};

void balance_release(struct balance *balance);

/* Lists the features of a batch's samples, after one call for the batch. Both are false when out
 * of memory. */
bool balance_begin_batch(struct balance *balance, const tbt_batch *batch,
                         const uint32_t *functions);
bool balance_describe(struct balance *balance, const tbt_batch *batch, const struct sample *sample,
                      struct location leaf, struct span *features);

/* Forgets the window's samples, and lets old errors fade. */
void balance_end_window(struct balance *balance);

/* Accounts are independent of each other. Rows with one value use the account 0. */
static inline float balance_owed(const struct balance *balance, struct span features,
                                 uint16_t account)
{
    const uint16_t *feature = balance->features.items + features.offset;
    float owed = 0;
    for (uint32_t i = 0; i < features.length - LEAF_FEATURES; i++)
        owed += balance->owed.items[feature[i] ^ account];
    for (uint32_t i = features.length - LEAF_FEATURES; i < features.length; i++)
        owed += LEAF_EMPHASIS * balance->owed.items[feature[i] ^ account];
    return owed;
}

static inline void balance_owe(struct balance *balance, struct span features, uint16_t account,
                               float amount)
{
    const uint16_t *feature = balance->features.items + features.offset;
    for (uint32_t i = 0; i < features.length; i++)
        balance->owed.items[feature[i] ^ account] += amount;
}

#endif
