/* Searches by trial for the largest amount of anything whose output stays within a size.
 *
 *     struct size_search search = size_search_begin(limit, most, guess);
 *     while (search.amount)
 *         size_search_learn(&search, size_of_trial(search.amount));
 *
 * Only an amount that was tried is ever said to fit, so size need not grow steadily with it. */
#ifndef LIBTRACE_STAGES_DOWNSAMPLE_SIZE_SEARCH_H
#define LIBTRACE_STAGES_DOWNSAMPLE_SIZE_SEARCH_H

#include <stdbool.h>
#include <stdint.h>

struct size_trial {
    uint64_t amount; /* 0: there is none */
    uint64_t size;
};

struct size_search {
    uint64_t amount; /* to try next; 0 when the search is over */
    struct size_trial fitting;
    struct size_trial smaller; /* the one that fitted before */
    struct size_trial excessive;
    uint64_t limit;
    uint64_t most;
    unsigned trials;
};

/* Amounts run from 1 to `most`. */
struct size_search size_search_begin(uint64_t limit, uint64_t most, uint64_t guess);
void size_search_learn(struct size_search *search, uint64_t size);

/* Whether the size is so near the limit that further trials are not worth their time. */
bool size_is_near(uint64_t size, uint64_t limit);

/* The amount that would come near the limit if size went on as in the trials that fitted. */
uint64_t size_search_extrapolate(const struct size_search *search);

#endif
