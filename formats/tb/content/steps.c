/* Lists the steps that lie near the usual one, and ranks them by counting bits. */
#include "formats/tb/content/steps.h"

enum {
    SURVEYED_STEPS = 31,
    WORD_BITS = 64,
    NEAR_STEPS = 1 << 16,
};

static int compare_steps(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static uint64_t usual_step(const struct number_list *steps)
{
    int64_t surveyed[SURVEYED_STEPS];
    for (size_t i = 0; i < SURVEYED_STEPS; i++)
        surveyed[i] = (int64_t)steps->of.items[i * steps->of.count / SURVEYED_STEPS];
    qsort(surveyed, SURVEYED_STEPS, sizeof *surveyed, compare_steps);
    return (uint64_t)surveyed[SURVEYED_STEPS / 2];
}

void steps_number(struct number_list *steps, struct columns *columns)
{
    uint64_t lowest = usual_step(steps) - NEAR_STEPS / 2;
    uint64_t occurs[NEAR_STEPS / WORD_BITS] = {0};
    size_t near_count = 0;
    ARRAY_EACH(step, &steps->of) {
        uint64_t place = *step - lowest;
        if (place >= NEAR_STEPS)
            continue;
        occurs[place / WORD_BITS] |= (uint64_t)1 << place % WORD_BITS;
        near_count++;
    }

    uint32_t before[COUNT_OF(occurs)];
    uint32_t listed = 0;
    for (size_t word = 0; word < COUNT_OF(occurs); word++) {
        before[word] = listed;
        listed += (uint32_t)__builtin_popcountll(occurs[word]);
    }
    /* A list pays only where its steps recur. */
    bool has_list = 2 * (size_t)listed <= near_count;
    uint64_t last = 0;
    for (size_t word = 0; has_list && word < COUNT_OF(occurs); word++) {
        for (uint64_t bits = occurs[word]; bits; bits &= bits - 1) {
            uint64_t step = lowest + word * WORD_BITS + (unsigned)__builtin_ctzll(bits);
            buffer_put_delta(&columns->of[COLUMN_STEPS], step - last);
            last = step;
        }
    }

    ARRAY_EACH(step, &steps->of) {
        uint64_t place = *step - lowest;
        if (has_list && place < NEAR_STEPS) {
            uint64_t up_to = occurs[place / WORD_BITS] << (WORD_BITS - 1 - place % WORD_BITS);
            *step = before[place / WORD_BITS] + (unsigned)__builtin_popcountll(up_to);
        } else {
            put_split(columns, COLUMN_TIME_LOW, zigzag(*step));
            *step = 0;
        }
    }
}
