/* A radix sort, from the lowest digit up, that skips the bits in which all keys agree. */
#include "libtrace/base/ranking.h"

#include <string.h>

enum {
    DIGIT_BITS = 11,
    DIGIT_VALUES = 1 << DIGIT_BITS,
};

void ranking_release(struct ranking *ranking)
{
    ARRAY_RELEASE(&ranking->of);
    ARRAY_RELEASE(&ranking->scratch);
}

static void distribute(const struct rank *from, struct rank *to, size_t count, int shift)
{
    uint32_t places[DIGIT_VALUES] = {0};
    for (size_t i = 0; i < count; i++)
        places[from[i].key >> shift & (DIGIT_VALUES - 1)]++;
    uint32_t place = 0;
    for (size_t digit = 0; digit < DIGIT_VALUES; digit++) {
        uint32_t size = places[digit];
        places[digit] = place;
        place += size;
    }
    for (size_t i = 0; i < count; i++)
        to[places[from[i].key >> shift & (DIGIT_VALUES - 1)]++] = from[i];
}

bool ranking_sort(struct ranking *ranking)
{
    struct rank *from = ranking->of.items;
    size_t count = ranking->of.count;
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= from[i].key ^ from[0].key;
        sorted &= from[i - 1].key <= from[i].key;
    }
    if (sorted)
        return true;
    if (!ARRAY_RESERVE(&ranking->scratch, count))
        return false;

    struct rank *to = ranking->scratch.items;
    while (varying) {
        int shift = __builtin_ctzll(varying);
        distribute(from, to, count, shift);
        varying &= ~((uint64_t)(DIGIT_VALUES - 1) << shift);
        struct rank *spare = from;
        from = to;
        to = spare;
    }
    if (from != ranking->of.items)
        memcpy(ranking->of.items, from, count * sizeof *from);
    return true;
}
