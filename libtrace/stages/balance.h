/* The running error that downsampling has made in each caller, thread, CPU and stretch of time.
 *
 * Each of these is a feature, and a sample has several. Keeping the sample whose features are owed
 * the most weight cancels errors that would otherwise add up. Features are hashed into a table of
 * fixed size, where a collision costs a little accuracy and nothing else. */
#ifndef LIBTRACE_STAGES_BALANCE_H
#define LIBTRACE_STAGES_BALANCE_H

#include "libtrace/model/batch.h"

/* Where a frame is, in terms that hold across processes as far as they are known. */
struct location {
    uint64_t space; /* a hash of the module or process */
    uint64_t offset;
};

struct location balance_locate(const tbt_batch *batch, const struct frame *frame, uint32_t pid);

/* A zeroed balance is even. */
struct balance {
    ARRAY(float) owed; /* by feature, in kept samples */
    ARRAY(uint8_t) seen;
    ARRAY(uint32_t) features; /* of the window's samples, one after the other */
    ARRAY(uint32_t) frame_features;
};

void balance_release(struct balance *balance);

/* Lists the features of a batch's samples, after one call for the batch. Both are false when out
 * of memory. */
bool balance_begin_batch(struct balance *balance, const tbt_batch *batch);
bool balance_describe(struct balance *balance, const tbt_batch *batch, const struct sample *sample,
                      struct span *features);

/* Forgets the window's samples, and lets old errors fade. */
void balance_end_window(struct balance *balance);

static inline float balance_owed(const struct balance *balance, struct span features)
{
    const uint32_t *feature = balance->features.items + features.offset;
    float owed = 0;
    for (uint32_t i = 0; i < features.length; i++)
        owed += balance->owed.items[feature[i]];
    return owed;
}

static inline void balance_owe(struct balance *balance, struct span features, float amount)
{
    const uint32_t *feature = balance->features.items + features.offset;
    for (uint32_t i = 0; i < features.length; i++)
        balance->owed.items[feature[i]] += amount;
}

#endif
