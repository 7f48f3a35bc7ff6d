/* Which features a sample has. */
#include "libtrace/stages/balance.h"

#include "libtrace/pipeline/session.h"

enum {
    FEATURE_COUNT = 1 << 18,
    MOST_FRAMES = 128,
    MOST_OTHER_FEATURES = 8,
    /* Without names, the addresses in a block of this many bits stand in for a function. */
    BLOCK_BITS = 8,
};

enum feature_kind {
    OF_THREAD,
    OF_PROCESS,
    OF_CPU,
    OF_TIME,
};

/* Stretches of about 17 ms, 270 ms and 4 s. */
static const unsigned time_shifts[] = {24, 28, 32};

/* Features that will never be seen again must not fill the table with noise. */
static const float fading = 0.875F;

struct location balance_locate(const tbt_batch *batch, const struct frame *frame, uint32_t pid)
{
    uint32_t module = frame_module(batch, frame);
    if (frame->form == FRAME_NAME)
        return (struct location){hash_pair(module, FRAME_NAME), frame->symbol};
    uint64_t offset = frame_offset(batch, frame);
    if (offset != ABSENT && module)
        return (struct location){hash_pair(module, FRAME_OFFSET), offset};
    return (struct location){hash_pair(frame->mode == MODE_KERNEL ? 0 : pid, FRAME_ADDRESS),
                             frame->address};
}

void balance_release(struct balance *balance)
{
    ARRAY_RELEASE(&balance->owed);
    ARRAY_RELEASE(&balance->seen);
    ARRAY_RELEASE(&balance->features);
    ARRAY_RELEASE(&balance->frame_features);
}

static uint32_t feature_of(uint64_t first, uint64_t second)
{
    return hash_pair(first, second) & (FEATURE_COUNT - 1);
}

static uint32_t feature_of_frame(const tbt_batch *batch, const struct frame *frame)
{
    if (frame->symbol)
        return feature_of(catalog_symbol(&batch->session->catalog, frame->symbol)->name, ABSENT);
    struct location location = balance_locate(batch, frame, 0);
    return feature_of(location.space, location.offset >> BLOCK_BITS);
}

bool balance_begin_batch(struct balance *balance, const tbt_batch *batch)
{
    if (!ARRAY_EXTEND_TO(&balance->owed, FEATURE_COUNT) ||
        !ARRAY_EXTEND_TO(&balance->seen, FEATURE_COUNT) ||
        !ARRAY_EXTEND_TO(&balance->frame_features, batch->frames.count))
        return false;
    for (size_t i = 0; i < batch->frames.count; i++)
        balance->frame_features.items[i] = feature_of_frame(batch, &batch->frames.items[i]);
    return true;
}

/* A function that recurses is in the stack once, as it is for its inclusive weight. */
static uint32_t list_frames(const struct balance *balance, const tbt_batch *batch, uint32_t node,
                            uint32_t *features)
{
    const struct stack_node *nodes = batch->nodes.items;
    const uint32_t *frame_features = balance->frame_features.items;
    uint8_t *seen = balance->seen.items;
    uint32_t count = 0;
    for (size_t depth = 0; node && depth < MOST_FRAMES; depth++, node = nodes[node].caller) {
        uint32_t feature = features[count] = frame_features[nodes[node].frame];
        count += !seen[feature];
        seen[feature] = true;
    }
    for (uint32_t i = 0; i < count; i++)
        seen[features[i]] = false;
    return count;
}

bool balance_describe(struct balance *balance, const tbt_batch *batch, const struct sample *sample,
                      struct span *features)
{
    if (!ARRAY_RESERVE(&balance->features, MOST_FRAMES + MOST_OTHER_FEATURES))
        return false;
    uint32_t *list = balance->features.items + balance->features.count;
    uint32_t count = list_frames(balance, batch, sample->stack, list);
    list[count++] = feature_of(sample->tid, OF_THREAD);
    list[count++] = feature_of(sample->pid, OF_PROCESS);
    if (sample->cpu != ABSENT_ID)
        list[count++] = feature_of(sample->cpu, OF_CPU);
    for (size_t i = 0; i < COUNT_OF(time_shifts); i++)
        list[count++] = feature_of(sample->time >> time_shifts[i], OF_TIME + i);

    /* Each event has errors of its own. */
    uint32_t salt = feature_of(sample->event, 0);
    for (uint32_t i = 0; i < count; i++)
        list[i] ^= salt;
    *features = (struct span){(uint32_t)balance->features.count, count};
    balance->features.count += count;
    return true;
}

void balance_end_window(struct balance *balance)
{
    balance->features.count = 0;
    ARRAY_EACH(owed, &balance->owed)
        *owed = *owed > -1e-6F && *owed < 1e-6F ? 0 : *owed * fading;
}
