/* Which features a sample has. */
#include "libtrace/stages/downsample/balance.h"

enum {
    FEATURE_COUNT = UINT16_MAX + 1,
    MOST_LABEL_FEATURES = 4,
    MOST_OTHER_FEATURES = 9 + MOST_LABEL_FEATURES,
    /* Without names, the addresses in a block of this many bits stand in for a function. */
    BLOCK_BITS = 8,
};

enum feature_kind {
    OF_FUNCTION,
    OF_MODULE,
    OF_THREAD,
    OF_PROCESS,
    OF_CPU,
    OF_TIME,
};

struct frame_features {
    uint16_t function;
    uint16_t module;
};

/* Blocks of 32, 128 and 512 bytes. */
static const unsigned leaf_shifts[LEAF_FEATURES] = {5, 7, 9};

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
    ARRAY_RELEASE(&balance->of_frames);
}

static uint16_t feature_of(uint64_t first, uint64_t second)
{
    return (uint16_t)hash_pair(first, second);
}

/* Addresses in no module, which broken call chains are full of, are all one function to a user. */
static struct frame_features features_of_frame(const tbt_batch *batch, const struct frame *frame,
                                               uint32_t function)
{
    uint32_t module = frame_module(batch, frame);
    struct frame_features features = {.module = feature_of(module, OF_MODULE)};
    if (function) {
        features.function = feature_of(function, OF_FUNCTION);
    } else {
        struct location location = balance_locate(batch, frame, 0);
        features.function = module || frame->mode == MODE_KERNEL
                                ? feature_of(location.space, location.offset >> BLOCK_BITS)
                                : features.module;
    }
    return features;
}

bool balance_begin_batch(struct balance *balance, const tbt_batch *batch, const uint32_t *functions)
{
    if (!ARRAY_EXTEND_TO(&balance->owed, FEATURE_COUNT) ||
        !ARRAY_EXTEND_TO(&balance->seen, FEATURE_COUNT) ||
        !ARRAY_EXTEND_TO(&balance->of_frames, batch->frames.count))
        return false;
    for (size_t i = 0; i < batch->frames.count; i++)
        balance->of_frames.items[i] =
            features_of_frame(batch, &batch->frames.items[i], functions[i]);
    return true;
}

/* A sample's features, while they are being listed. */
struct function_listing {
    uint16_t *features;
    uint32_t count;
    uint16_t salt; /* each event has errors of its own */
};

static inline void list(struct function_listing *listing, uint16_t feature)
{
    listing->features[listing->count++] = feature ^ listing->salt;
}

static inline void list_once(struct function_listing *listing, uint16_t feature, uint16_t *seen,
                             uint16_t stamp)
{
    list(listing, feature);
    listing->count -= seen[feature] == stamp;
    seen[feature] = stamp;
}

/* A function that recurses is in the stack once, as it is for its inclusive weight. */
static inline void list_frames(struct balance *balance, const tbt_batch *batch, uint32_t node,
                               struct function_listing *listing)
{
    const struct stack_node *nodes = batch->nodes.items;
    const struct frame_features *of_frames = balance->of_frames.items;
    uint16_t *seen = balance->seen.items;
    if (++balance->stamp == 0) {
        memset(seen, 0, FEATURE_COUNT * sizeof *seen);
        balance->stamp = 1;
    }
    uint16_t stamp = balance->stamp;
    for (size_t depth = 0; node && depth < BALANCED_FRAMES; depth++, node = nodes[node].caller) {
        struct frame_features features = of_frames[nodes[node].frame];
        list_once(listing, features.function, seen, stamp);
        list_once(listing, features.module, seen, stamp);
    }
}

bool balance_describe(struct balance *balance, const tbt_batch *batch, const struct sample *sample,
                      struct location leaf, struct span *features)
{
    if (!ARRAY_RESERVE(&balance->features, 2 * BALANCED_FRAMES + MOST_OTHER_FEATURES))
        return false;
    struct function_listing listing = {.features =
                                           balance->features.items + balance->features.count,
                                       .salt = feature_of(sample->event, 0)};
    list_frames(balance, batch, sample->stack, &listing);
    list(&listing, feature_of(sample->tid, OF_THREAD));
    list(&listing, feature_of(sample->pid, OF_PROCESS));
    if (sample->cpu != ABSENT_ID)
        list(&listing, feature_of(sample->cpu, OF_CPU));
    for (size_t i = 0; i < row_detail(batch, sample)->labels.length && i < MOST_LABEL_FEATURES;
         i++) {
        const struct label *label = row_label(batch, sample, i);
        list(&listing, feature_of(label->text + (uint64_t)label->number, ~(uint64_t)label->key));
    }
    for (size_t i = 0; i < COUNT_OF(time_shifts); i++)
        list(&listing, feature_of(sample->time >> time_shifts[i], OF_TIME + i));
    for (size_t i = 0; i < COUNT_OF(leaf_shifts); i++)
        list(&listing, feature_of(leaf.offset >> leaf_shifts[i], leaf.space + i + 1));
    *features = (struct span){(uint32_t)balance->features.count, listing.count};
    balance->features.count += listing.count;
    return true;
}

void balance_end_window(struct balance *balance)
{
    balance->features.count = 0;
    /* Adding and removing 1 rounds tiny errors to 0, before they get slow to compute with. */
    float *owed = balance->owed.items;
    for (size_t i = 0; owed && i < FEATURE_COUNT; i++)
        owed[i] = (owed[i] * fading + 1) - 1;
}
