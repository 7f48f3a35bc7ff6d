/* Finding the largest gain in bounded memory. */
#include "libtrace/stages/downsample/gains.h"

enum {
    MOST_GAINS = 128 * 1024
};

static uint64_t magnitude(uint64_t gain)
{
    return MIN(gain, 0 - gain);
}

uint64_t gains_largest(const struct map *gains)
{
    uint64_t largest = 0;
    ARRAY_EACH(gain, &gains->entries)
        largest = MAX(largest, magnitude(gain->value));
    return largest;
}

void gains_forget_small(struct map *gains)
{
    uint64_t largest = gains->entries.count > MOST_GAINS ? gains_largest(gains) : 0;
    for (int shift = 4; gains->entries.count > MOST_GAINS && shift >= 0; shift--) {
        bool has_largest = false;
        ARRAY_EACH(gain, &gains->entries) {
            if (!has_largest && magnitude(gain->value) == largest)
                has_largest = true;
            else if (magnitude(gain->value) <= largest >> shift)
                gain->value = 0;
        }
        map_compact(gains);
    }
}
