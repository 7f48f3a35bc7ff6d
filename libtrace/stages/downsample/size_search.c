/* Interpolation between the best trials on either side of the limit, with halving as a fallback. */
#include "libtrace/stages/downsample/size_search.h"

#include <math.h>

#include "libtrace/base/array.h"

enum {
    /* Size is nearly always in proportion, so that this many trials are enough. */
    HOPEFUL_TRIALS = 4,
    MOST_GROWTH = 16,
};

static const double aim = 0.975;
static const double near = 0.94;

bool size_is_near(uint64_t size, uint64_t limit)
{
    return (double)size >= (double)limit * near;
}

static uint64_t clamp(double amount, uint64_t least, uint64_t most)
{
    return amount >= (double)most ? most : MAX((uint64_t)MAX(amount, 0.0), least);
}

/* A second trial tells how much of the size is a header's, which does not grow. */
uint64_t size_search_extrapolate(const struct size_search *search)
{
    struct size_trial last = search->fitting;
    struct size_trial first =
        search->smaller.size < last.size ? search->smaller : (struct size_trial){0};
    double goal = (double)search->limit * aim;
    double share = (goal - (double)first.size) / (double)MAX(last.size - first.size, 1);
    double amount = (double)first.amount + share * (double)(last.amount - first.amount);
    /* Two trials that are close can give any slope. */
    double most_growth = MIN(2 * goal / (double)MAX(last.size, 1), (double)MOST_GROWTH);
    return clamp(MIN(amount, (double)last.amount * most_growth), 1, UINT64_MAX);
}

struct size_search size_search_begin(uint64_t limit, uint64_t most, uint64_t guess)
{
    return (struct size_search){.amount = MIN(MAX(guess, 1), most), .limit = limit, .most = most};
}

static double propose(const struct size_search *search)
{
    struct size_trial low = search->fitting;
    struct size_trial high = search->excessive;
    bool is_hopeful = search->trials < HOPEFUL_TRIALS;
    if (!high.amount)
        return MAX((double)size_search_extrapolate(search),
                   is_hopeful ? 0 : 2 * (double)low.amount);
    if (!is_hopeful && search->trials % 2 == 0)
        return sqrt((double)MAX(low.amount, 1) * (double)high.amount);
    double share =
        ((double)search->limit * aim - (double)low.size) / (double)(high.size - low.size);
    return (double)low.amount + share * (double)(high.amount - low.amount);
}

void size_search_learn(struct size_search *search, uint64_t size)
{
    struct size_trial trial = {search->amount, size};
    search->smaller = size <= search->limit ? search->fitting : search->smaller;
    *(size <= search->limit ? &search->fitting : &search->excessive) = trial;
    search->trials++;
    uint64_t most = search->excessive.amount ? search->excessive.amount - 1 : search->most;
    uint64_t fitting = search->fitting.amount;
    bool is_over =
        fitting == most || (fitting && size_is_near(search->fitting.size, search->limit));
    search->amount = is_over ? 0 : clamp(propose(search), fitting + 1, most);
}
