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

uint64_t size_extrapolate(struct size_trial trial, uint64_t limit)
{
    double growth = (double)limit * aim / (double)MAX(trial.size, 1);
    return clamp((double)trial.amount * MIN(growth, (double)MOST_GROWTH), 1, UINT64_MAX);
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
        return MAX((double)size_extrapolate(low, search->limit),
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
    *(size <= search->limit ? &search->fitting : &search->excessive) = trial;
    search->trials++;
    uint64_t most = search->excessive.amount ? search->excessive.amount - 1 : search->most;
    uint64_t fitting = search->fitting.amount;
    bool is_over =
        fitting == most || (fitting && size_is_near(search->fitting.size, search->limit));
    search->amount = is_over ? 0 : clamp(propose(search), fitting + 1, most);
}
